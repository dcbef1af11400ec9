"""Embedding models: downloading, conversion to ONNX, and running them."""

import os

# Both libraries report to their makers unless this is set before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
