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
COPY --from=build /src/scripts/fetch_models.py /tmp/
RUN python /tmp/fetch_models.py && mkdir -p .local/share/graphmem
EXPOSE 8000
CMD ["graphmem", "serve", "--host", "0.0.0.0", "--port", "8000"]
