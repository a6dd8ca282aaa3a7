"""Which runs of a script must have a sandbox."""

import pytest

from modelyard.cluster.models import Workload
from modelyard.projects import services as projects
from modelyard_training.graph.builder import Builder
from modelyard_training.runner.protocol import PLAN_FILE, Plan
from modelyard_training.runs.kind import PipelineRun
from tests.support.tables import flowers_csv


@pytest.mark.parametrize(
    ("admin", "place", "step", "confined"),
    [
        (False, "personal", "script", True),
        (False, "personal", "sql", False),
        (True, "personal", "script", False),
        (True, "with a guest", "script", True),
        (True, "shared", "script", True),
    ],
)
def test_only_a_script_that_none_but_an_admin_can_have_written_may_run_unconfined(
    person, tmp_path, admin, place, step, confined
):
    caller = person("pat", is_admin=admin)
    project = projects.create_project(caller.user, "P") if place == "shared" else projects.personal_project(caller.user)
    if place == "with a guest":
        projects.add_member(project, person("gus").user.username)
    p = Builder()
    getattr(p, step)(p.dataset(dataset=caller.upload(project, flowers_csv()).json()["id"]))
    pipeline = caller.post(f"/projects/{project.pk}/pipelines", name="p", graph=p.graph().model_dump(mode="json"))
    workload = Workload.objects.get(pk=caller.post(f"/pipelines/{pipeline['id']}/runs")["id"])
    PipelineRun().stage(workload, tmp_path)
    plan = Plan.model_validate_json((tmp_path / PLAN_FILE).read_bytes())
    assert workload.needs_sandbox == plan.untrusted_scripts == confined
