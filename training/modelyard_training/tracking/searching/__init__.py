"""MLflow's language for filters and orders, turned into queries."""

from modelyard_training.tracking.searching.runs import filtered, ordered

__all__ = ["filtered", "ordered"]
