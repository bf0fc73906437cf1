"""Adapters for local encoders and hosted models."""

import os

# Both libraries read their switch once, on import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
