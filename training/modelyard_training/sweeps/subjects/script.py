"""A script or a notebook as a sweep's subject."""

from dataclasses import dataclass
from typing import Any, Self

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard_training.jobs import services as jobs
from modelyard_training.jobs.notebooks import reading as notebooks
from modelyard_training.jobs.plan import is_notebook
from modelyard_training.jobs.services import delegation, specs
from modelyard_training.jobs.snapshots import contents
from modelyard_training.jobs.snapshots import services as snapshots
from modelyard_training.sweeps.plan import Plan
from modelyard_training.sweeps.space import Point, spread
from modelyard_training.sweeps.subjects import command_line
from modelyard_training.sweeps.subjects.base import Subject


@dataclass
class Script(Subject):
    kind = jobs.KIND

    spec: jobs.Spec

    @classmethod
    def restored(cls, project: Project, stored: dict[str, Any]) -> Self:
        return cls(project, jobs.Spec.model_validate(stored))

    def stored(self) -> dict[str, Any]:
        return self.spec.model_dump(mode="json")

    def needs(self) -> Needs:
        return self.spec.needs

    def require_usable_by(self, user: User) -> None:
        delegation.check_may_use(user, self.spec.secrets.values())

    def checked(self, user: User, plan: Plan) -> Plan:
        """Only a notebook declares its parameters. What a script takes is known once it has run."""
        spec = self.spec
        snapshot = snapshots.ready(self.project.pk, spec.snapshot_id) if spec.snapshot_id else None
        if is_notebook(spec.filename):
            source = contents.read(contents.entry(snapshot, spec.filename)) if snapshot else specs.encode(spec.script)
            values = spread(plan.space, {dimension.name: dimension.extremes()[0] for dimension in plan.space})
            try:
                notebooks.parameters(notebooks.read(source), self._spec_for(values).arguments)
            except notebooks.Unusable as error:
                raise Invalid(f"{spec.filename}: {error}") from error
        return plan

    def submit(self, user: User, plan: Plan, values: Point, needs: Needs, *, name: str) -> Workload:
        spec = self._spec_for(values).model_copy(update={"needs": needs})
        return jobs.submit_spec(self.project, user, spec, name=name).workload

    def _spec_for(self, values: Point) -> jobs.Spec:
        if is_notebook(self.spec.filename):
            # A cell has no switches: what is left out keeps its default, which may be True.
            values = {name: value if isinstance(value, str) else repr(value) for name, value in values.items()}
        arguments, variables = command_line.fill(self.spec.arguments, self.spec.variables, values)
        return self.spec.model_copy(update={"arguments": arguments, "variables": variables})
