"""A project takes its files with it to another team."""

from django.db.models import Sum

from modelyard.projects.models import Project
from modelyard.storage.limits import check_room
from modelyard.storage.models import FileState, StoredFile
from modelyard.teams.models import Team


def require_room(project: Project, team: Team) -> None:
    files = StoredFile.objects.filter(project=project).exclude(state=FileState.RELEASED)
    check_room(team, files.aggregate(bytes=Sum("size", default=0))["bytes"])
