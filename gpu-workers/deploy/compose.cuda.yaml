# Added to compose.yaml, this puts the models on a GPU.
services:
  models:
    build:
      target: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
