"""Making a model's version of a job's outputs, or of a tracked run's artifacts."""

from modelyard_training.jobs.registering.services import register

__all__ = ["register"]
