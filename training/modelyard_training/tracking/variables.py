"""What makes keel's `fit` and MLflow's client, in a workload's process, log to the site.

The node adds MLFLOW_TRACKING_URI and MLFLOW_TRACKING_TOKEN, since only it knows the port and the token. No run or
experiment is named: MLflow would refuse a script's own `set_experiment` beside them. The token tells the site both.
"""

from django.conf import settings

from modelyard.cluster.models import Workload
from modelyard_training.tracking.services import runs


def of_workload(workload: Workload) -> dict[str, str]:
    """Call it as the workload starts: it also opens the workload's run."""
    runs.of_workload(workload)
    return dict(settings.TRACKING_VARIABLES)
