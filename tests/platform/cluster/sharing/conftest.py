"""Two teams on one node with four simulated GPUs, and a scheduler whose agents run no processes."""

from types import SimpleNamespace

import pytest

from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.schemas.hardware import HardwareIn
from modelyard.cluster.services import attempts, nodes, workloads
from modelyard.projects import services as projects
from modelyard.teams import services as teams


@pytest.fixture
def node(db):
    return nodes.join("first", cores=8, simulated_gpus=4, memory_mb=64 * 1024, relay="127.0.0.1:1")


@pytest.fixture
def new_team(node, person, site_admin, settings):
    settings.WORKLOAD_KINDS = settings.WORKLOAD_KINDS | {"replica": "tests.platform.cluster.kinds.Server"}

    def new_team(name, username):
        team, member = teams.create_team(name), person(username)
        teams.set_member(team, member.user)
        project = projects.create_project(member.user, name, team=team)
        path = f"/teams/{team.pk}/quota"

        def submit(name="work", by=member, kind="job", **hardware):
            return workloads.submit(project, by.user, kind=kind, name=name, needs=HardwareIn(**hardware).to_needs())

        def body(guaranteed=0, borrow_limit=None, monthly_hours=None, **limits):
            share = {"guaranteed": guaranteed, "borrow_limit": borrow_limit, "monthly_hours": monthly_hours}
            return {"gpus": [{"gpu_model": "Simulated", **share}], **limits}

        def set_quota(*share, **limits):
            response = site_admin.call("PUT", path, body(*share, **limits))
            assert response.status_code == 200, response.content

        return SimpleNamespace(
            row=team, member=member, project=project, path=path, submit=submit, body=body, set_quota=set_quota
        )

    return new_team


@pytest.fixture
def vision(new_team):
    return new_team("Vision", "vera")


@pytest.fixture
def speech(new_team):
    return new_team("Speech", "sam")


@pytest.fixture
def obey(schedule):
    """The processes that were told to stop do so, and a pass follows."""

    def obey():
        for attempt in Attempt.objects.filter(ended_at=None):
            if attempt.stop_by or attempt.workload.cancel_requested:
                attempts.finish(attempt.pk, Outcome.CRASHED, "It was killed by a signal.")
        schedule()

    return obey


@pytest.fixture
def shown(site_admin):
    """One field of each workload, as the API gives it."""
    return lambda field, *rows: [site_admin.get(f"/workloads/{row.pk}")[field] for row in rows]
