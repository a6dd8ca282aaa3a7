from modelyard_training.tracking.api import experiments, files, managing, runs, series, writing
from modelyard_training.tracking.api.routing import router

__all__ = ["experiments", "files", "managing", "router", "runs", "series", "writing"]
