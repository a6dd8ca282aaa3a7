"""Whose code a run holds."""

from modelyard.accounts.models import User
from modelyard.projects.models import Project
from modelyard_training.graph import Graph


def has_untrusted_code(graph: Graph, project: Project, user: User) -> bool:
    """Any member may edit a pipeline, so an admin vouches for its scripts only in a project that is theirs alone."""
    if not any(node.component == "script" for node in graph.nodes):
        return False
    is_own = user.is_superuser and project.personal and project.owner_id == user.pk
    return not is_own or project.memberships.exclude(user=user).exists()
