"""The points of metrics: how they are packed, read and thinned. `services.metrics` writes them."""

from modelyard_training.tracking.series.points import Points
from modelyard_training.tracking.series.reading import Axis, Curve, read, thin, thinned

__all__ = ["Axis", "Curve", "Points", "read", "thin", "thinned"]
