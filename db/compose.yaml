# PostgreSQL with pgvector, reachable from this machine alone. See docs/connecting.md.
#
#     POSTGRES_PASSWORD=... docker compose -f db/compose.yaml up -d
name: extremism

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: ["postgres", "-c", "config_file=/etc/postgresql/postgresql.conf"]
    environment:
      POSTGRES_DB: extremism
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      - data:/var/lib/postgresql
      - ./postgresql.conf:/etc/postgresql/postgresql.conf:ro
    shm_size: 1gb  # Parallel queries outgrow the default 64 MB.
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "postgres"]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
