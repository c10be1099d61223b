# A production site on one machine. docs/hosting.md says what goes in .env.

x-sandmarket: &sandmarket
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local # which rotates
  environment:
    SITE_URL: ${SITE_URL:?Set it in .env}
    SECRET_KEY: ${SECRET_KEY:?Set it in .env}
    DATABASE_URL: postgres://sandmarket:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/sandmarket
    REDIS_URL: redis://redis:6379/0
    TRUSTED_PROXIES: ${SUBNET:-172.30.80.0/24},${TRUSTED_PROXIES:-}
    # Passed on where .env sets them.
    ACCESS:
    ALLOWED_HOSTS:
    CLI_SOURCE:
    EMAIL_FROM:
    EMAIL_URL:
    GITHUB_ACTIONS_ISSUER:
    GITHUB_CLIENT_ID:
    GITHUB_CLIENT_SECRET:
    GITHUB_TOKEN:
    GITHUB_URL:
    GITLAB_URL:
    GIT_HOSTS:
    LOG_FORMAT:
    METRICS_TOKEN:
    OIDC_CLIENT_ID:
    OIDC_CLIENT_SECRET:
    OIDC_DOMAINS:
    OIDC_ISSUER:
    OIDC_SESSION_HOURS:
    PASSWORDS:
    SEARCH_MODEL:
    SIGNUPS:

x-background: &background
  <<: *sandmarket
  healthcheck:
    disable: true # the image's own asks a web server
  depends_on:
    web:
      condition: service_healthy # it migrates the database

services:
  web:
    <<: *sandmarket
    command: [sandmarket, serve, --host, 0.0.0.0, --port, "8000", --workers, "${WEB_PROCESSES:-2}"]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["index:/data"]
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started

  worker:
    <<: *background
    command: [sandmarket, worker, --processes, "${WORKER_PROCESSES:-2}"]

  scheduler:
    <<: *background
    command: [sandmarket, worker, --scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *logging
    shm_size: 256mb
    environment:
      POSTGRES_USER: sandmarket
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, on which the server does not listen while it is first set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, sandmarket]
      interval: 5s
      retries: 20

  redis:
    image: redis:8
    restart: unless-stopped
    logging: *logging
    command: [redis-server, --save, ""] # the queue holds nothing that the database does not

  proxy:
    profiles: [tls]
    image: caddy:2
    restart: unless-stopped
    logging: *logging
    environment:
      SITE_URL: ${SITE_URL:?Set it in .env}
    ports: ["80:80", "443:443"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.30.80.0/24}

volumes:
  certificates:
  database:
  index:
