# Headgate on PostgreSQL and Redis:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
#   docker compose up --build --wait
#
# PostgreSQL takes the password when its volume is created, so keep .env.
# In .env, put a password with special characters in single quotes.
#
# Any further setting goes in .env too, such as HEADGATE_SMTP_URL=smtp://mail.example.com. This needs Compose 2.24 or later.
name: headgate

x-database-password: &database-password
  ${POSTGRES_PASSWORD:?choose a database password and set it in .env, as the top of docker-compose.yml shows}

services:
  headgate:
    build: .
    restart: unless-stopped
    # The drain takes up to 20 s, and usage is saved after it. Docker would kill the server at 10 s.
    stop_grace_period: 45s
    # What is set under environment wins over this file.
    env_file:
      - {path: .env, required: false}
    environment:
      HEADGATE_DATABASE_URL: postgres://headgate@postgres:5432/headgate?sslmode=disable
      # Apart from the URL, where special characters would need escaping.
      PGPASSWORD: *database-password
      HEADGATE_REDIS_URL: redis://redis:6379
      # For links in notices and invitations. The server cannot know which port is published.
      HEADGATE_PUBLIC_URL: ${HEADGATE_PUBLIC_URL:-http://127.0.0.1:${HEADGATE_PORT:-8080}}
      HEADGATE_SIGNUP: ${HEADGATE_SIGNUP:-open}
    ports:
      # Loopback only: sign-up is open by default, and TLS is off.
      - 127.0.0.1:${HEADGATE_PORT:-8080}:8080
    volumes:
      - headgate:/data
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, headgate, health]
      interval: 5s
      timeout: 3s
      start_period: 30s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: headgate
      POSTGRES_PASSWORD: *database-password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the temporary server that initialises the volume answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=headgate]
      interval: 5s
      timeout: 3s
      start_period: 30s

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # A counter that is lost or evicted hands out its limit a second time.
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      # redis-cli also succeeds when the answer is that Redis is still loading.
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      start_period: 30s

volumes:
  headgate:
  postgres:
  redis:
