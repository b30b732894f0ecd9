# One server on sled. `docker compose up --detach`, then `docker compose logs` for the setup link.
# The settings below come from your shell or from a .env file here; unset, they keep their defaults.
name: alibi

services:
  alibi:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    image: alibi
    restart: unless-stopped
    # Put a proxy that speaks HTTPS, or a tunnel, in front of this port.
    ports: ["127.0.0.1:3000:3000"]
    environment:
      ALIBI_PUBLIC_URL:
      ALIBI_ADMIN_TOKEN:
      ALIBI_APP_ID:
      ALIBI_PRIVATE_KEY:
      ALIBI_WEBHOOK_SECRET:
      ALIBI_CLIENT_ID:
      ALIBI_CLIENT_SECRET:
      ALIBI_REQUIRE_SIGN_IN:
      ALIBI_DATABASE_URL:
      ALIBI_GITHUB_API_URL:
      ALIBI_WRITE_INTERVAL_MS:
      ALIBI_LOG_LEVEL:
      ALIBI_CONFIG:
      HTTPS_PROXY:
      NO_PROXY:
    volumes:
      - data:/data
      # For CI hosts, with ALIBI_CONFIG=/etc/alibi/server.toml:
      # - ./server.toml:/etc/alibi/server.toml:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s

volumes:
  data:
