"""A team's storage limit."""

from django.db.models import Sum

from modelyard.core.errors import Conflict
from modelyard.storage.models import FileState, StoredFile
from modelyard.teams.models import Team


class StorageFull(Conflict):
    pass


def used_by(team: Team) -> int:
    """The bytes that the team's projects store. Content that one project holds many times counts once."""
    files = StoredFile.objects.filter(project__team=team).exclude(state=FileState.RELEASED)
    return int(files.aggregate(bytes=Sum("size"))["bytes"] or 0)


def check_room(team: Team, size: int) -> None:
    if team.storage_limit is not None and size and (used := used_by(team)) + size > team.storage_limit:
        raise StorageFull(
            f'This needs {in_units(size)} of storage, and the team "{team.name}" uses {in_units(used)} of its '
            f"{in_units(team.storage_limit)}. Delete datasets that are no longer needed, or ask a site admin for more."
        )


def check_not_over(team: Team) -> None:
    """Finished work's results are kept whatever the limit, so for workloads it takes hold at submission."""
    if team.storage_limit is not None and (used := used_by(team)) > team.storage_limit:
        raise Conflict(
            f'The team "{team.name}" uses {in_units(used)} of its {in_units(team.storage_limit)} of storage. '
            "Delete datasets or jobs' outputs that are no longer needed, or ask a site admin for more."
        )


def in_units(size: float) -> str:
    for unit, scale in (("TB", 2**40), ("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if size >= scale:
            return f"{size / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{size:,.0f} bytes"
