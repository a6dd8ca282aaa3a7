import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard_training.graph import NodeFailure, execute
from modelyard_training.graph.cache.results import Cache
from modelyard_training.runner.process import RunContext
from modelyard_training.runner.protocol import PLAN_FILE, Plan, Progress
from modelyard_training.runs.kind import PipelineRun
from modelyard_training.runs.services import record_progress
from tests.support.attempts import start


class NodeDied(BaseException):
    pass


class Yard:
    """Runs through the API, with this process standing in for both the agent and the run's process."""

    def __init__(self, owner, project, node):
        self.owner, self.project, self.node, self.staged = owner, project, node, b""
        self.cache_folder = None

    def connect(self, target, secret, name="shop", writable=True):
        body = {"name": name, "target": target, "secret": secret, "writable": writable}
        return self.owner.post(f"/projects/{self.project.pk}/connections", **body)

    def ask(self, route, builder, **body):
        graph = builder.graph().model_dump(mode="json")
        return self.owner.post(f"/projects/{self.project.pk}/{route}", graph=graph, **body)

    def queue(self, builder, **how):
        pipeline = self.ask("pipelines", builder, name="flow")
        return self.owner.post(f"/pipelines/{pipeline['id']}/runs", **how)["id"]

    def run(self, builder, **how):
        return self.attempt(self.queue(builder, **how))

    def attempt(self, run_id, before_writing=lambda: None, before_ending=lambda: None):
        attempt, _ = start(run_id, self.node)
        workload, kind = Workload.objects.get(pk=run_id), PipelineRun()
        with tempfile.TemporaryDirectory() as folder:
            workspace = SimpleNamespace(inputs=Path(folder, "inputs"), outputs=Path(folder, "outputs"))
            workspace.inputs.mkdir()
            reporter = SimpleNamespace(node=lambda id, new: record_progress(attempt.pk, Progress(nodes={id: new})))
            reporter.point = lambda point: record_progress(attempt.pk, Progress(points=[point]))
            try:
                kind.stage(workload, workspace.inputs)
                self.staged = b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
                plan = Plan.model_validate_json((workspace.inputs / PLAN_FILE).read_bytes())
                cache = self.cache_folder and Cache(self.cache_folder, previous=plan.previous)
                execute(plan.graph, RunContext(workspace, plan, reporter), cache)
                before_writing()
                record = kind.collect(workload, workspace.outputs)
                before_ending()
                attempts.finish(attempt.pk, Outcome.SUCCEEDED, "", record)
            except NodeDied:
                attempts.finish(attempt.pk, Outcome.LOST, "Its node was lost.")
            except (Refusal, NodeFailure) as error:
                attempts.finish(attempt.pk, Outcome.FAILED, str(error))
        return self.owner.get(f"/runs/{run_id}")

    def transfers(self, run):
        return [(t["action"], t["rows"], t["state"]) for t in self.owner.get(f"/runs/{run['id']}/transfers")]

    @staticmethod
    def die():
        raise NodeDied


@pytest.fixture
def yard(transactional_db, owner, project, node):
    """A driver works in a thread of its own, which must see what the test has written."""
    return Yard(owner, project, node)
