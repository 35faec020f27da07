# Neo4j with its Browser (http://localhost:7474) and the API (http://localhost:8000), on loopback only.
# Put your own GRAPHMEM_NEO4J_PASSWORD and GRAPHMEM_API_KEY in .env before the first start.
name: graphmem

services:
  neo4j:
    image: neo4j:5.26
    environment:
      NEO4J_AUTH: neo4j/${GRAPHMEM_NEO4J_PASSWORD:-graphmem-local}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD-SHELL", 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 15s
      timeout: 15s
      retries: 10
      start_period: 60s
    restart: unless-stopped

  api:
    build: .
    depends_on:
      neo4j:
        condition: service_healthy
    env_file:
      - path: .env  # GRAPHMEM_LLM and its provider's key, if you use one
        required: false
    environment:
      GRAPHMEM_URL: bolt://neo4j:7687
      GRAPHMEM_NEO4J_USER: neo4j
      GRAPHMEM_NEO4J_PASSWORD: ${GRAPHMEM_NEO4J_PASSWORD:-graphmem-local}
      GRAPHMEM_API_KEY: ${GRAPHMEM_API_KEY:-graphmem-local-api-key}
      OLLAMA_API_BASE: ${OLLAMA_API_BASE:-http://host.docker.internal:11434}
    extra_hosts:
      - host.docker.internal:host-gateway  # Docker Desktop knows the name; Docker on Linux does not
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s
    restart: unless-stopped

volumes:
  neo4j-data:
