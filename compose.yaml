# This has not been run. With POSTGRES_PASSWORD set, DOCUMENTS naming your folder, and SETTINGS your openbook.toml:
#   docker compose run --rm openbook keys create first --write
#   docker compose up
services:
  database:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: openbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    command: -c shared_buffers=1GB -c maintenance_work_mem=1GB
    shm_size: 2gb
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U openbook
      interval: 2s
      retries: 30
  openbook:
    build: .
    command: serve /documents --watch --host 0.0.0.0 --feedback .cache/feedback.jsonl
    # Providers' keys, and any OPENBOOK_ setting, go in .env beside this file.
    env_file:
      - path: .env
        required: false
    environment:
      OPENBOOK_KB: postgresql://openbook@database/openbook
      PGPASSWORD: ${POSTGRES_PASSWORD}
    configs:
      - source: settings
        target: /home/openbook/openbook.toml
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ${DOCUMENTS:-./examples/handbook}:/documents:ro
      - cache:/home/openbook/.cache
    depends_on:
      database:
        condition: service_healthy
configs:
  settings:
    file: ${SETTINGS:-./examples/openbook.toml}
volumes:
  database:
  cache:
