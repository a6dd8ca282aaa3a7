"""What makes MLflow's client, in a workload's process, log to the site.

The node adds MLFLOW_TRACKING_URI and MLFLOW_TRACKING_TOKEN, since only it knows the port and the token. No run or
experiment is named: MLflow would refuse a script's own `set_experiment` beside them. The token tells the site both.
"""

from modelyard.cluster.models import Workload
from modelyard_training.tracking.services import runs


def of_workload(workload: Workload) -> dict[str, str]:
    """Call it as the workload starts: it also opens the workload's run."""
    runs.of_workload(workload)
    return {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        # Its links to the run would lead to an address that exists only in the sandbox.
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        # It looks for a commit with GitPython, which complains at length where there is no git.
        "GIT_PYTHON_REFRESH": "quiet",
    }
