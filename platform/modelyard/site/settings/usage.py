"""Samples of use, and metrics."""

import os
from datetime import timedelta

from modelyard.site import environment

SAMPLE_PERIOD = timedelta(seconds=environment.positive_number("MODELYARD_SAMPLE_SECONDS", 15))
IDLE_AFTER = timedelta(minutes=environment.positive_number("MODELYARD_IDLE_MINUTES", 15))

# Functions of the apps above `usage` that give more series.
METRICS_SOURCES = ["modelyard_serving.watching.metrics.collect"]
METRICS_TOKEN = os.environ.get("MODELYARD_METRICS_TOKEN", "").strip()
if 0 < len(METRICS_TOKEN) < 20:
    raise environment.StartupError("MODELYARD_METRICS_TOKEN must have at least 20 characters, or be left unset.")
