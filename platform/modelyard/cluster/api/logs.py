from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster import sessions
from modelyard.cluster.log import download, following, lines, search
from modelyard.cluster.log.patterns import Pattern
from modelyard.cluster.log.reader import open_log, workers_with_logs
from modelyard.cluster.models import ACTIVE, Workload
from modelyard.cluster.schemas.logs import (
    LogDownloadQuery,
    LogLinesOut,
    LogLinesQuery,
    LogOut,
    LogQuery,
    LogSearchOut,
    LogSearchQuery,
)
from modelyard.cluster.services import workloads
from modelyard.projects import access
from modelyard.storage import responses

router = Router()


def _find(request: UserRequest, workload_id: str) -> Workload:
    """The state is read before the log: once it is final, nothing can follow what is read next."""
    workload = sessions.find(lambda id: access.find(request, Workload.objects.all(), id), workload_id)
    sessions.require_open_log(request, workload)
    return workload


@router.get("/workloads/{workload_id}/logs", response=LogOut)
def read_log(request: UserRequest, workload_id: str, asked: Query[LogQuery]) -> dict[str, Any]:
    """The text as it was written, a megabyte at a time."""
    workload = _find(request, workload_id)
    stretch = following.read(open_log(workload, asked.rank), asked.after, asked.tail)
    return stretch._asdict() | {"finished": workload.state not in ACTIVE and not stretch.more}


@router.get("/workloads/{workload_id}/logs/lines", response=LogLinesOut)
def read_log_lines(request: UserRequest, workload_id: str, asked: Query[LogLinesQuery]) -> dict[str, Any]:
    """Numbered lines from anywhere in the log, for showing."""
    workload = _find(request, workload_id)
    reader = open_log(workload, asked.rank)
    first = asked.first or max(1, reader.lines - asked.count + 1)
    return {
        "lines": lines.read(reader, first, asked.count) if asked.count else [],
        "line_count": reader.lines,
        "size": reader.size,
        "workers": workers_with_logs(workload),
        "finished": workload.state not in ACTIVE,
    }


@router.get("/workloads/{workload_id}/logs/search", response=LogSearchOut)
def search_log(request: UserRequest, workload_id: str, asked: Query[LogSearchQuery]) -> search.Found:
    """The lines that hold the text. Ask again with the answer's `cursor` until that is null."""
    workload = _find(request, workload_id)
    pattern = Pattern(asked.query, regex=asked.regex, match_case=asked.match_case)
    reader = open_log(workload, asked.rank)
    return search.search(reader, pattern, cursor=asked.cursor, limit=asked.limit, backwards=asked.backwards)


@router.get("/workloads/{workload_id}/logs/download")
def download_log(request: UserRequest, workload_id: str, asked: Query[LogDownloadQuery]) -> StreamingHttpResponse:
    """All that there is so far, as one file."""
    workload = _find(request, workload_id)
    blocks, size = download.blocks(open_log(workload, asked.rank), compressed=asked.gzip)
    suffix, content_type = (".log.gz", "application/gzip") if asked.gzip else (".log", "text/plain; charset=utf-8")
    worker = "" if asked.rank is None else f"-worker-{asked.rank}"
    return responses.download(request, blocks, f"{workload.name}-{workload.pk}{worker}{suffix}", content_type, size)


@router.delete("/workloads/{workload_id}/logs", response={204: None})
def delete_log(request: UserRequest, workload_id: str) -> Status[None]:
    """Frees the storage of the log of a workload that has ended. One line stays, which says who deleted it."""
    workloads.delete_log(access.find(request, Workload.objects.all(), workload_id), by=request.auth)
    return Status(204, None)
