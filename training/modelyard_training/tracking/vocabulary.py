"""MLflow's words for what the store keeps in a run's own columns."""

from modelyard_training.tracking.models import RunStatus

NAME_TAG = "mlflow.runName"
PARENT_TAG = "mlflow.parentRunId"
MODEL_PREFIX = "m-"

# In the order of their numbers in the protocol, from 1.
STATUSES = {
    "RUNNING": RunStatus.RUNNING,
    "SCHEDULED": RunStatus.QUEUED,
    "FINISHED": RunStatus.SUCCEEDED,
    "FAILED": RunStatus.FAILED,
    "KILLED": RunStatus.CANCELLED,
}
