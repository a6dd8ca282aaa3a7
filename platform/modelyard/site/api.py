"""The REST API: every app's routes, and the one shape that their errors take."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

import modelyard
from modelyard.accounts.auth import USER_AUTH
from modelyard.audit.fallback import record_changes
from modelyard.cluster.auth import WorkloadAuth
from modelyard.core.errors import Refusal
from modelyard.site.json_bodies import StorableJson
from modelyard.site.workload_routes import is_about_contents
from modelyard_training.graph import Architecture

logger = logging.getLogger(__name__)

_MOST_ERRORS_SHOWN = 5


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Without the module's path, which would rename generated clients' methods whenever code moves."""
        return operation.view_func.__name__

    def get_openapi_schema(
        self, *, path_prefix: str | None = None, path_params: dict[str, Any] | None = None
    ) -> OpenAPISchema:
        """Also describes a network's architecture, which travels inside a node's free-form parameters."""
        schema = super().get_openapi_schema(path_prefix=path_prefix, path_params=path_params)
        architecture = Architecture.model_json_schema(ref_template="#/components/schemas/{model}")
        named = schema["components"]["schemas"]
        named.update(architecture.pop("$defs") | {"Architecture": architecture} | named)
        return schema


_AUTH = [WorkloadAuth(is_about_contents), *USER_AUTH]

# A route needs a user unless it says otherwise. Swagger's page is off because it loads from another host.
api = Api(title="Modelyard", version=modelyard.__version__, auth=_AUTH, parser=StorableJson(), docs_url=None)

api.add_decorator(record_changes)

for app in (
    "modelyard.accounts",
    "modelyard.sso",
    "modelyard.notices",
    "modelyard.teams",
    "modelyard.projects",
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
    "modelyard_training.jobs.registering",
    "modelyard_training.sweeps",
    "modelyard_serving.batches",
    "modelyard_serving.endpoints",
    "modelyard_serving.watching",
    "modelyard_notebooks.notebooks",
):
    api.add_router("", f"{app}.api.router")


def _error(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    return api.create_response(request, {"detail": detail}, status=status)


@api.exception_handler(Refusal)
def _refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return _error(request, error.status, str(error))


@api.exception_handler(ObjectDoesNotExist)
def _vanished(request: HttpRequest, error: ObjectDoesNotExist) -> HttpResponse:
    """A service that rereads its row under a lock can find that another request has deleted it."""
    return _error(request, 404, "This was deleted while your request was on its way.")


@api.exception_handler(AuthenticationError)
def _anonymous(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    return _error(request, 401, "Log in, or send a token as `Authorization: Bearer <token>`.")


@api.exception_handler(HttpError)
def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    unparsed = error.status_code == 400 and error.__cause__
    return _error(request, error.status_code, f"The body is not usable JSON: {unparsed}." if unparsed else str(error))


@api.exception_handler(OperationalError)
def _database_down(request: HttpRequest, error: OperationalError) -> HttpResponse:
    logger.warning("%s %s could not use the database: %s", request.method, request.path, error)
    return _error(request, 503, "The site's database does not answer. Try again in a moment.")


@api.exception_handler(MultiPartParserError)
def _broken_upload(request: HttpRequest, error: MultiPartParserError) -> HttpResponse:
    return _error(request, 400, f"The upload is malformed: {error}")


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return _error(request, 413, f"The body is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB.")


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    lines = []
    for fault in error.errors[:_MOST_ERRORS_SHOWN]:
        # A location starts with its source; a body's goes on with the name of the view's argument.
        source, *path = fault["loc"]
        field = ".".join(map(str, path[1:] if source == "body" else path)) or f"The {source}"
        lines.append(f"{field}: {fault['msg'].removeprefix('Value error, ')}.")
    return _error(request, 422, "\n".join(lines))
