FROM python:3.11-slim AS build
RUN python -m venv /opt/graphmem
WORKDIR /src
COPY . .
RUN /opt/graphmem/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/graphmem /opt/graphmem
ENV PATH=/opt/graphmem/bin:$PATH PYTHONUNBUFFERED=1
RUN useradd --create-home --uid 1000 graphmem
USER graphmem
WORKDIR /home/graphmem
# Using each model once puts it in the image, so that a container downloads nothing.
RUN python -c "from graphmem import Memory; memory = Memory('memory://'); \
memory.add([{'text': 'I live in Lisbon.'}, {'text': '我住在成都。'}]); memory.search('home'); \
memory.ask('What is the rent?'); memory.ask('房租多少？'); memory.close()" \
    && mkdir -p .local/share/graphmem
EXPOSE 8000
CMD ["graphmem", "serve", "--host", "0.0.0.0", "--port", "8000"]
