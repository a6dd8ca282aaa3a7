"""Datasets, uploads and stored files."""

from datetime import timedelta

from modelyard.datasets.reading.limits import from_variables
from modelyard.site import environment


def _megabytes(variable: str, default: float) -> int:
    return round(environment.positive_number(variable, default) * 2**20)


MAX_UPLOAD_BYTES = _megabytes("MODELYARD_MAX_UPLOAD_MB", 20 * 1024)
# Django keeps a body before anyone is asked who they are, so one request may hold less than an upload in chunks.
MAX_BODY_BYTES = _megabytes("MODELYARD_MAX_UPLOAD_MB", 1024)
# Files are also stored in parts of this size, so changing it makes old and new copies of a large file differ.
UPLOAD_CHUNK_BYTES = 8 * 2**20
UPLOAD_LIFETIME = timedelta(hours=environment.positive_number("MODELYARD_UPLOAD_HOURS", 24))
# Plain text up to this size is read while its request waits, and anything else by a workload.
INSTANT_IMPORT_BYTES = 4 * 2**20
# To preview anything but plain text, the web app has to join all of its chunks.
MAX_PREVIEW_BYTES = 2**30

SNAPSHOT_BYTES = _megabytes("MODELYARD_SNAPSHOT_MB", 500)
CHECKOUT_TIME_LIMIT = timedelta(minutes=15)

FILE_CACHE_DIR = environment.data_dir() / "cache" / "files"
FILE_CACHE_BYTES = round(environment.positive_number("MODELYARD_FILE_CACHE_GB", 10) * 2**30)

try:
    DATASET_LIMITS = from_variables()
except ValueError as error:
    raise environment.StartupError(str(error)) from error

# The site's half of each kind of dataset. Its reader is listed in `modelyard.datasets.reading.readers`.
DATASET_KINDS = {
    "table": "modelyard.datasets.kinds.DatasetKind",
    "images": "modelyard.images.kinds.Images",
    "arrays": "modelyard.images.kinds.Arrays",
}
IMPORT_SOURCES = {
    "file": "modelyard.datasets.sources.StoredFile",
    "connection": "modelyard.connections.source.ConnectionSource",
}
# Each function lists what, in its app, depends on some versions of datasets.
DATASET_USES = [
    "modelyard.registry.uses.models_trained_on",
    "modelyard_training.runs.uses.runs_that_read",
    "modelyard_training.jobs.services.mounts.jobs_that_read",
    "modelyard_training.sweeps.uses.sweeps_that_read",
    "modelyard_serving.batches.uses.batches_that_read",
]
