"""The one view behind `/mlflow`: it finds the caller and the call, reads the message, and words any refusal.

Clients repeat a call for minutes if it is answered with 408, 429 or most of the 500s. So whatever is wrong with the
request itself gets another status, and only an absent database a 503.
"""

import logging
import re
import typing
from typing import Any

import orjson
import pydantic_core
from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig
from django.db import IntegrityError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt

from modelyard.core.errors import Invalid, Refusal
from modelyard_training.tracking.mlflow import artifacts, experiments, logged_models, named_models, runs
from modelyard_training.tracking.mlflow import logging as logging_calls
from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.calls import Answer, Call
from modelyard_training.tracking.mlflow.messages import Message
from modelyard_training.tracking.services import checks
from modelyard_training.tracking.services.experiments import NameTaken

logger = logging.getLogger(__name__)

_SUBJECTS = (logging_calls, runs, experiments, artifacts, logged_models, named_models)
CALLS: list[Call] = [call for subject in _SUBJECTS for call in subject.calls]

_CAPABILITIES = {"artifact_serving_enabled": True, "workspaces_enabled": False, "multipart_uploads_enabled": False}
_CODES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "RESOURCE_DOES_NOT_EXIST", 409: "INVALID_STATE"}
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")
_MOST_ERRORS_SHOWN = 3
_LONGEST_MESSAGE = 600


class Unsupported(Refusal):
    status = 404


@csrf_exempt
def serve(request: HttpRequest, version: str, route: str, project: str | None = None) -> HttpResponseBase:
    try:
        answer = _answer(Caller(request, project), version, route)
    except Unsupported as error:
        return _error(error.status, "ENDPOINT_NOT_FOUND", str(error))
    except NameTaken as error:
        return _error(400, "RESOURCE_ALREADY_EXISTS", str(error))
    except Refusal as error:
        code = _CODES.get(error.status)
        return _error(error.status if code else 400, code or "INVALID_PARAMETER_VALUE", str(error))
    except (ObjectDoesNotExist, IntegrityError):
        return _error(404, _CODES[404], "This was deleted while your request was on its way.")
    except RequestDataTooBig:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return _error(413, "INVALID_PARAMETER_VALUE", f"The body is over the limit of {limit} MB.")
    except OperationalError as error:
        logger.warning("%s %s could not use the database: %s", request.method, request.path, error)
        return _error(503, "TEMPORARILY_UNAVAILABLE", "The site's database does not answer.")
    return answer if isinstance(answer, HttpResponseBase) else _json(200, answer or {})


@csrf_exempt
def misdirected(request: HttpRequest) -> HttpResponse:
    return _error(404, "ENDPOINT_NOT_FOUND", "The tracking address must end in /mlflow, or in /mlflow/projects/NAME.")


def _answer(caller: Caller, version: str, route: str) -> Answer | HttpResponseBase | None:
    if route == "mlflow/server-info":
        return _CAPABILITIES
    method = caller.request.method
    for call in CALLS if version == "2.0" else ():
        if call.method == method and (matched := call.pattern.fullmatch(route)):
            answer: Answer | HttpResponseBase | None = call.handler(
                caller, _message(caller.request, call, matched.groupdict())
            )
            return answer
    served = "experiments, runs, artifacts, logged models and the registering of these"
    raise Unsupported(f"Modelyard serves MLflow's {served}, and not {method} {checks.quoted(route)}.")


def _message(request: HttpRequest, call: Call, in_route: dict[str, str]) -> Message:
    given = _body(request) if call.method in ("POST", "PATCH", "DELETE") else _query(request, call.message)
    try:
        return call.message.model_validate(given | in_route)
    except pydantic_core.ValidationError as error:
        faults = error.errors(include_input=False)[:_MOST_ERRORS_SHOWN]
        lines = [f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}." for each in faults]
        raise Invalid(" ".join(lines)) from error


def _body(request: HttpRequest) -> dict[str, Any]:
    body = request.body.strip() or b"{}"
    if b"\\u0000" in body and _NUL.search(body):
        raise Invalid("Text cannot hold a NUL character.")
    try:
        # Unlike the standard library's, this parser bounds nesting and refuses half a surrogate pair.
        given = pydantic_core.from_json(body)
    except ValueError as error:
        raise Invalid(f"The body is not usable JSON: {error}.") from error
    if not isinstance(given, dict):
        raise Invalid("The body must be a JSON object.")
    return {name: value for name, value in given.items() if value is not None}


def _query(request: HttpRequest, message: type[Message]) -> dict[str, Any]:
    lists = {name for name, field in message.model_fields.items() if typing.get_origin(field.annotation) is list}
    return {name: values if name in lists else values[-1] for name, values in request.GET.lists()}


def _error(status: int, code: str, message: str) -> HttpResponse:
    return _json(status, {"error_code": code, "message": message[:_LONGEST_MESSAGE]})


def _json(status: int, answer: Answer) -> HttpResponse:
    body = orjson.dumps(answer)
    return HttpResponse(body, "application/json", status, headers={"Content-Length": len(body)})


urlpatterns = [
    re_path(r"^mlflow/(?:projects/(?P<project>[^/]+)/)?api/(?P<version>[0-9.]+)/(?P<route>[\s\S]*)\Z", serve),
    re_path(r"^(?:mlflow/.*)?api/[0-9]\.0/mlflow", misdirected),
]
