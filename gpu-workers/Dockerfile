# From the repository's root:  docker build -f gpu-workers/Dockerfile --target cpu|cuda -t NAME .

FROM node:22.23.3-bookworm-slim@sha256:43ac6c60b8f89723f746e8a92ce91abd5017e627ce1ddfe4238355d3a30b772c AS node

FROM node AS build
WORKDIR /opt/rewardline
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json wrangler.toml ./
COPY cli cli
COPY edge edge
COPY gpu-workers gpu-workers
COPY migrations migrations
COPY scripts scripts
COPY shared shared
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
RUN mkdir /built && mv package.json dist migrations node_modules /built

# The CUDA provider is not in onnxruntime-node's tarball. Its install script fetches that of the same version.
FROM build AS build-cuda
RUN ONNXRUNTIME_NODE_INSTALL=cuda12 node /built/node_modules/onnxruntime-node/script/install.js

# For models only, so it has no Python.
FROM nvidia/cuda:13.0.2-cudnn-runtime-ubuntu24.04@sha256:14d94b039cb94bbd5da559f303b46bc4b0d5d6c24ab1a9d7b186e566ed3400dc AS cuda
RUN apt-get update && apt-get install --yes --no-install-recommends tini && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rewardline \
    && install -d -o rewardline -g rewardline /home/rewardline/huggingface \
    && ln -s /opt/rewardline/dist/rewardline.js /usr/local/bin/rewardline
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=build-cuda /built /opt/rewardline
# A provider for another major version of CUDA fails the build, and not the first request.
RUN ldd /opt/rewardline/node_modules/onnxruntime-node/bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so > /tmp/needed \
    && ! grep -E 'lib(cudart|cublas|cudnn).*not found' /tmp/needed
USER 10001:10001
WORKDIR /home/rewardline
ENV HOME=/home/rewardline HF_HOME=/home/rewardline/huggingface PORT=8080
ENV REWARDLINE_WORKER_ROLE=models REWARDLINE_DEVICE=cuda
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=15s --start-period=60s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "rewardline"]
CMD ["worker", "--host", "0.0.0.0"]

# Last, so that it is the default. tini reaps what a killed sandbox leaves behind.
FROM node AS cpu
RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rewardline \
    && install -d -o rewardline -g rewardline -m 700 /home/rewardline/huggingface /home/rewardline/.rewardline \
    && ln -s /opt/rewardline/dist/rewardline.js /usr/local/bin/rewardline
COPY --from=build /built /opt/rewardline
USER 10001:10001
WORKDIR /home/rewardline
ENV HOME=/home/rewardline HF_HOME=/home/rewardline/huggingface PORT=8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=15s --start-period=60s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "rewardline"]
CMD ["worker", "--host", "0.0.0.0"]
