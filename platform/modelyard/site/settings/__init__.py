"""Django's and Celery's settings. Everything that can be changed is a variable; docs/operations.md lists them."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

from modelyard.site import environment
from modelyard.site.settings.accounts import *
from modelyard.site.settings.connections import *
from modelyard.site.settings.data import *
from modelyard.site.settings.environments import *
from modelyard.site.settings.mail import *
from modelyard.site.settings.nodes import *
from modelyard.site.settings.notebook_origins import *
from modelyard.site.settings.scheduling import *
from modelyard.site.settings.tracking import *
from modelyard.site.settings.usage import *

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key()

# `modelyard up` sets these from its flags.
HOST = os.environ.get("MODELYARD_HOST", "127.0.0.1")
PORT = int(os.environ.get("MODELYARD_WEB_PORT", "8000"))
INFERENCE_PORT = int(os.environ.get("MODELYARD_INFERENCE_PORT", "8001"))
GRPC_PORT = int(os.environ.get("MODELYARD_GRPC_PORT", "8002"))

LOCAL_HOST = environment.url_host(HOST)
INFERENCE_URL = os.environ.get("MODELYARD_INFERENCE_URL", "").rstrip("/")

WORKLOAD_KINDS = {
    "run": "modelyard_training.runs.kind.PipelineRun",
    "job": "modelyard_training.jobs.kind.ScriptJob",
    "checkout": "modelyard_training.jobs.snapshots.checkout_kind.Checkout",
    "replica": "modelyard_serving.endpoints.kind.EndpointReplica",
    "batch": "modelyard_serving.batches.kind.Batch",
    "import": "modelyard.datasets.workload.DatasetImport",
    "model-import": "modelyard.registry.import_kind.ModelImportKind",
    "environment": "modelyard.environments.kind.EnvironmentBuild",
    "write": "modelyard.connections.workload.DatasetWrite",
    "notebook": "modelyard_notebooks.notebooks.kind.NotebookStay",
}

# What "Open in notebook" writes for each kind of thing. See `modelyard.core.drafts`.
NOTEBOOK_DRAFTS = {
    "dataset": "modelyard.datasets.drafts.of_dataset",
    "pipeline": "modelyard_training.runs.drafts.of_pipeline",
    "run": "modelyard_training.runs.drafts.of_run",
    "tracked_run": "modelyard_training.tracking.drafts.of_tracked_run",
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "allauth",
    "allauth.account",
    "allauth.headless",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "modelyard.audit",
    "modelyard.accounts",
    "modelyard.notices",
    "modelyard.teams",
    "modelyard.projects",
    "modelyard.storage",
    "modelyard.cluster",
    "modelyard.usage",
    "modelyard.secrets",
    "modelyard.environments",
    "modelyard.volumes",
    "modelyard.datasets",
    "modelyard.connections",
    "modelyard.images",
    "modelyard.registry",
    "modelyard_training.tracking",
    "modelyard_training.pipelines",
    "modelyard_training.runs",
    "modelyard_training.transfers",
    "modelyard_training.schedules",
    "modelyard_training.jobs",
    "modelyard_training.sweeps",
    "modelyard_serving.batches",
    "modelyard_serving.endpoints",
    "modelyard_serving.watching",
    "modelyard_notebooks.notebooks",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "modelyard.site.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "modelyard.site.middleware.refuse_malformed_requests",
    "modelyard.site.neighbours.keep_out",
    "modelyard.site.middleware.bound_database_use",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "modelyard.audit.trail.middleware",
]

ROOT_URLCONF = "modelyard.site.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_CODE = "en"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20

# On loopback, other names are refused, which stops a web page from reaching the site by rebinding its own name.
_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
_NAMED_HOSTS = os.environ.get("MODELYARD_ALLOWED_HOSTS", "").replace(",", " ").split()
ALLOWED_HOSTS = [*_LOOPBACK, LOCAL_HOST, *_NAMED_HOSTS] if _NAMED_HOSTS or HOST in (*_LOOPBACK, "::1") else ["*"]
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in _NAMED_HOSTS]


def _database() -> dict[str, Any]:
    if url := os.environ.get("MODELYARD_DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise environment.StartupError("MODELYARD_DATABASE_URL must start with postgresql://, or be left unset.")
        try:
            database = dict(dj_database_url.parse(url))
        except ValueError as error:
            raise environment.StartupError(f"MODELYARD_DATABASE_URL: {error}") from error
        return database | {"OPTIONS": {"connect_timeout": 10, **database.get("OPTIONS", {})}}  # type: ignore[dict-item]
    return {
        "ENGINE": "modelyard.site.sqlite3",
        "NAME": DATA_DIR / "modelyard.sqlite3",
        # A transaction that takes the write lock at its start waits for it; one that upgrades later fails at once.
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"},
    }


DATABASES = {"default": _database()}

MEDIA_ROOT = Path(os.environ.get("MODELYARD_FILES_DIR") or DATA_DIR / "files").expanduser().resolve()
STATIC_URL = "/static/"
STATIC_ROOT = Path(__file__).parent.parent / "static"
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/assets/"  # Vite puts a hash of the content in these names.

BROKER_DIR = DATA_DIR / "broker"
CELERY_BROKER_URL = os.environ.get("MODELYARD_BROKER_URL") or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 5, "socket_timeout": 10}
if CELERY_BROKER_URL == "filesystem://localhost":
    CELERY_BROKER_TRANSPORT = "modelyard.site.folder_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(BROKER_DIR / "messages"),
        "data_folder_out": str(BROKER_DIR / "messages"),
        "control_folder": str(BROKER_DIR / "control"),
        "polling_interval": 0.05,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # The scheduler repeats a nudge that had no effect.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Celery warns unless this is chosen.
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
