"""Checks Knative Services against models generated from Knative's own CRD. A field that it lacks is an error."""

import sys
from pathlib import Path

import yaml
from cloudcoil.models.knative_serving.serving.v1 import Service

for path in sys.argv[1:]:
    Service.model_validate(yaml.safe_load(Path(path).read_text()), extra="forbid", strict=True)
    print(f"{path} is a valid Knative Service.")
