"""How long tracked runs are kept, in days. 0 is for good."""

import os

from modelyard.site import environment


def _days(variable: str, default: int) -> float:
    return 0 if (os.environ.get(variable) or str(default)) == "0" else environment.positive_number(variable, default)


TRACKING_DAYS = _days("MODELYARD_TRACKING_DAYS", 0)
TRACKING_SYSTEM_DAYS = _days("MODELYARD_TRACKING_SYSTEM_DAYS", 0)
TRACKING_TRASH_DAYS = _days("MODELYARD_TRACKING_TRASH_DAYS", 30)

# Each function gives a condition for the runs that its app still needs, which retention spares.
TRACKED_RUN_USES = ["modelyard_training.sweeps.uses.runs_in_use"]

# What makes keel's `fit` and MLflow's client, in a job or a notebook, log to the site without fuss.
TRACKING_VARIABLES = {
    "KEEL_FIT_CALLBACKS": "modelyard.tracker.fitting:automatic",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # Its links to the run would lead to an address that exists only in the sandbox.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # It looks for a commit with GitPython, which complains at length where there is no git.
    "GIT_PYTHON_REFRESH": "quiet",
}
