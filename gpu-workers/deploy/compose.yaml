# The whole platform on one host: the edge, a worker for models and one for verifiers. See docs/deploy.md.
name: rewardline

x-part: &part
  build:
    context: ../..
    dockerfile: gpu-workers/Dockerfile
    target: cpu
  restart: unless-stopped
  # A worker drains for 25 seconds.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-token: &token
  REWARDLINE_WORKER_TOKEN: ${REWARDLINE_WORKER_TOKEN:?set it to the output of openssl rand -hex 32}

services:
  edge:
    <<: *part
    command:
      - serve
      - --host=0.0.0.0
      - --port=8787
      - --edge-url=http://edge:8787
      - --worker=models=http://models:8080
      - --worker=verifiers=http://verifiers:8080
    environment:
      <<: *token
      REWARDLINE_API_KEY: ${REWARDLINE_API_KEY:?set it to the key that the operator will use}
      # Where the image's health check asks.
      PORT: "8787"
    ports: ["127.0.0.1:8787:8787"]
    volumes: ["data:/home/rewardline/.rewardline"]
    # So that the edge stops first, and sends nothing to a worker that is leaving.
    depends_on: [models, verifiers]

  models:
    <<: *part
    environment:
      <<: *token
      REWARDLINE_WORKER_ROLE: models
      HF_TOKEN:
    volumes: ["models:/home/rewardline/huggingface"]

  verifiers:
    <<: *part
    environment:
      <<: *token
      REWARDLINE_WORKER_ROLE: verifiers
      HF_TOKEN:
    # Docker's defaults forbid the namespaces and the new /proc that bubblewrap makes. It needs no capability.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

volumes:
  data:
  models:
