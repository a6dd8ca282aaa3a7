"""From a request to a sweep, with everything checked that can be before a trial runs."""

import itertools
import secrets
from dataclasses import replace
from typing import TypeVar

from django.db import transaction
from pydantic import ValidationError

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.schemas import HardwareIn, HardwareOut
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import limits
from modelyard.tables.wording import quote
from modelyard_training.jobs import services as jobs
from modelyard_training.jobs.models import Job
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs.schemas import RunHardwareIn
from modelyard_training.sweeps.models import SWEEP_TAG, Sweep
from modelyard_training.sweeps.plan import MOST_TRIALS, Plan, Pruning
from modelyard_training.sweeps.schemas import SweepIn
from modelyard_training.sweeps.space import size_of
from modelyard_training.sweeps.subjects import Canvas, Script, Subject
from modelyard_training.tracking.services import experiments, logging
from modelyard_training.tracking.services import runs as tracked_runs

_USUAL_TRIALS = 20

Hardware = TypeVar("Hardware", bound=HardwareIn)


def create(project: Project, user: User, body: SweepIn) -> Sweep:
    sweep = Sweep(project=project, owner=user, parallel=body.parallel)
    subject = _subject(sweep, body)
    subject.require_usable_by(user)
    plan = _completed(subject.checked(user, _plan(body)))
    sweep.kind, sweep.subject, sweep.settings = subject.kind, subject.stored(), plan.model_dump(mode="json")
    sweep.budget, sweep.needs_sandbox = _budget(plan, body.trials), subject.needs_sandbox(user)
    if obstacle := workloads.obstacle_to(project, user, replace(subject.needs(), needs_sandbox=sweep.needs_sandbox)):
        raise Invalid(obstacle)
    limits.check_not_over(project.team)
    with transaction.atomic():
        projects.lock(project)
        sweep.name = _free_name(project, body.name, sweep.source_name)
        sweep.pipeline = Pipeline.objects.filter(pk=sweep.pipeline_id or "").first()
        sweep.tracked_run = tracked_runs.create(experiments.named(project.pk, sweep.name), user, name=sweep.name)
        logging.log(sweep.tracked_run, tags={SWEEP_TAG: sweep.pk})
        sweep.save(force_insert=True)
        audit.record(user, "sweep.create", sweep, team_id=project.team_id, trials=sweep.budget)
    return sweep


def _subject(sweep: Sweep, body: SweepIn) -> Subject:
    """Also notes on the sweep where it comes from."""
    project, changes = sweep.project, body.hardware.model_dump(exclude_unset=True) if body.hardware else {}
    if body.job:
        spec = jobs.spec_from(project, sweep.owner, body.job)
        sweep.source_name = body.job.name or spec.title
        return Script(project, spec)
    if body.job_id:
        job = Job.objects.select_related("workload").filter(workload__project=project, pk=body.job_id).first()
        if job is None:
            raise Invalid(f"This project has no job {quote(body.job_id)}.")
        sweep.job, sweep.source_name = job.workload, job.workload.name
        hardware = _hardware(HardwareIn, HardwareOut.of(job.workload).model_dump() | changes)
        return Script(project, jobs.spec_of(job).model_copy(update={"needs": hardware.to_needs()}))
    pipeline = Pipeline.objects.filter(project=project, pk=body.pipeline_id or "").first()
    if pipeline is None:
        raise Invalid(f"This project has no pipeline {quote(body.pipeline_id or '')}.")
    sweep.pipeline, sweep.source_name = pipeline, pipeline.name
    return Canvas.of(pipeline, body.parameters, _hardware(RunHardwareIn, changes))


def _hardware(kind: type[Hardware], fields: dict[str, object]) -> Hardware:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise Invalid(f"hardware: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def _plan(body: SweepIn) -> Plan:
    pruning = body.pruning or Pruning.model_validate({})
    seed = secrets.randbits(31) if body.seed is None else body.seed
    return Plan(space=body.space, objective=body.objective, sampler=body.sampler, pruning=pruning, seed=seed)


def _completed(plan: Plan) -> Plan:
    objective, pruning = plan.objective, plan.pruning
    objective.summary, pruning.metric = objective.summary or "last", pruning.metric or objective.metric
    if pruning.metric == objective.metric:
        if pruning.goal not in (None, objective.goal):
            raise Invalid(f"The objective is to {objective.goal} {quote(objective.metric)}, so pruning must too.")
        pruning.goal = objective.goal
    if pruning.goal is None:
        raise Invalid(f"Pruning watches {quote(pruning.metric)}. Say whether to minimize or to maximize it.")
    return plan


def _budget(plan: Plan, wanted: int | None) -> int:
    size = size_of(plan.space)
    if plan.sampler != "grid":
        return min(wanted or _USUAL_TRIALS, size or MOST_TRIALS)
    if size is None:
        name = next(dimension.name for dimension in plan.space if dimension.size is None)
        raise Invalid(f"A grid needs a list of values, or a step, for {quote(name)}.")
    if size > MOST_TRIALS:
        raise Invalid(
            f"This grid has {size:,} combinations, and a sweep has at most {MOST_TRIALS:,} trials. "
            "List fewer values, or sample them with TPE."
        )
    return min(wanted or size, size)


def _free_name(project: Project, wanted: str | None, source: str) -> str:
    sweeps = Sweep.objects.filter(project=project)
    if wanted and sweeps.filter(name=wanted).exists():
        raise Conflict(f"This project already has a sweep called {quote(wanted)}.")
    stem = f"{source[:85]} sweep"
    taken = set(sweeps.filter(name__startswith=stem).values_list("name", flat=True))
    names = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return wanted or next(name for name in names if name not in taken)
