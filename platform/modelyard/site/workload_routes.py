"""The routes that the token of a user's workload opens. Whatever is not listed here is closed to it."""

import re

from django.http import HttpRequest

_ID = r"<[^/]+>"
_CONTENTS = (
    "batches|datasets|endpoints|environments|experiments|images|imports|jobs|model-imports|models|pipelines|runs|sweeps"
    "|shared|snapshots|tracked-runs|uploads"
)

# Each finds its object through `projects.access`, which applies the token's project, or is the same for everyone.
_ANY_METHOD = re.compile(
    rf"(projects/{_ID}/({_CONTENTS}|analysis|workloads)|({_CONTENTS})/{_ID})(/.+)?|workloads/{_ID}(/logs(/.+)?|/cancel)?"
    rf"|connections/{_ID}/(entries|imports|preview|writes)"
)
_READING = re.compile(
    rf"projects(/{_ID}(/connections)?)?|(connections|writes)/{_ID}|catalogue|hardware|templates|samples"
)
# Captured requests hold an application's callers' data, which the libraries that a job imports have no need of.
_CLOSED = re.compile(rf"endpoints/{_ID}/captures.*")


def is_about_contents(request: HttpRequest) -> bool:
    """Looks at the pattern that the request has matched, in which the caller has no say."""
    route = request.resolver_match.route.removeprefix("api/v1/") if request.resolver_match else ""
    if _CLOSED.fullmatch(route):
        return False
    return bool(_ANY_METHOD.fullmatch(route) or (request.method == "GET" and _READING.fullmatch(route)))
