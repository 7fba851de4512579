#!/usr/bin/env bash
# Checks the Dockerfile, the Compose files and the manifests, with no daemon, cluster or network.
# On PATH it needs docker-compose, and a Python with the packages that .ci/run names for this step.
set -euo pipefail
cd "$(dirname "$0")/.."
deploy=gpu-workers/deploy

# It exits 0 on warnings, so anything that it prints is a failure.
complaints=$(node_modules/.bin/dockerfile-utils lint gpu-workers/Dockerfile 2>&1) || true
[ -z "$complaints" ] || { echo "$complaints" >&2; exit 1; }

export REWARDLINE_WORKER_TOKEN=unused REWARDLINE_API_KEY=unused
docker-compose -f $deploy/compose.yaml config --quiet
docker-compose -f $deploy/compose.yaml -f $deploy/compose.cuda.yaml config --quiet

python scripts/check_knative.py $deploy/knative/{models,verifiers}.yaml
kubernetes-validate --strict --kubernetes-version 1.36 $deploy/knative/sandbox-policy.yaml
