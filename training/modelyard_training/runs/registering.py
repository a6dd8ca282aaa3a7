"""A run and the registry: the models that its process is given, and those that it registers."""

from collections.abc import Callable, Sequence
from pathlib import Path

from modelyard.projects import services as projects
from modelyard.registry import aliases
from modelyard.registry import services as registry
from modelyard.storage import files
from modelyard_training.graph import Graph, ModelResult
from modelyard_training.graph.exhibits import Registration
from modelyard_training.graph.models import model_uses
from modelyard_training.pipelines.registered import describe_model, find_model
from modelyard_training.runner.protocol import StagedModel
from modelyard_training.runs.models import Run


def stage_models(run: Run, inputs: Path) -> list[StagedModel]:
    staged: dict[str, StagedModel] = {}
    for use in model_uses(Graph.model_validate(run.graph)):
        version = find_model(run.workload.project_id, use.model, use.version, use.alias)
        if version and version.pk not in staged:
            staged[version.pk] = StagedModel(info=describe_model(version))
            files.fetch(version.bundle_key, staged[version.pk].path(inputs))
    return list(staged.values())


def store_models(
    run: Run, models: Sequence[ModelResult], path_of: Callable[[str], Path]
) -> Callable[[], list[Registration]]:
    """Stores the bundles of the models that pass their tests, and gives what registers them in a transaction."""
    project = run.workload.project
    verdicts = [_judge(run, model) for model in models]
    bundles = [
        registry.store_bundle(project, path_of(model.file), past_limit=True) if passed is not False else None
        for model, (passed, _) in zip(models, verdicts, strict=True)
    ]

    def record() -> list[Registration]:
        projects.lock(project)
        outcomes = [
            _register(run, model, bundle) if bundle else refusal
            for model, bundle, (_, refusal) in zip(models, bundles, verdicts, strict=True)
        ]
        return [outcome for model, outcome in zip(models, outcomes, strict=True) if model.registrar]

    return record


def _register(run: Run, model: ModelResult, bundle: registry.StoredBundle) -> Registration:
    """The test is made again under the lock: another run may have taken the alias with a better model meanwhile."""
    workload = run.workload
    passed, outcome = _judge(run, model)
    version = registry.register(
        workload.project, model.name, bundle, metrics=model.metrics, workload=workload, datasets=run.datasets.all()
    )
    outcome.model_id, outcome.version = version.model_id, version.number
    if passed and model.alias and aliases.has_room_for(version.model, model.alias):
        aliases.point(version, model.alias, workload.owner, run=workload.pk)
        outcome.alias = model.alias
    return outcome


def _judge(run: Run, model: ModelResult) -> tuple[bool | None, Registration]:
    """None where the rival has no such score. The model is then kept, but takes no alias."""
    outcome = Registration(node=model.registrar or model.node, name=model.name)
    if not (gate := model.gate):
        return True, outcome
    score, sign = gate.score, -1 if gate.lower_is_better else 1
    outcome.metric, outcome.score = gate.metric, score
    if gate.threshold is not None:
        outcome.bar = gate.threshold
        return sign * score >= sign * gate.threshold, outcome
    rival = find_model(run.workload.project_id, model.name, None, model.alias)
    if rival is None:
        return True, outcome
    outcome.model_id, outcome.rival, outcome.bar = rival.model_id, rival.number, rival.metrics.get(gate.metric)
    return (None if outcome.bar is None else sign * score > sign * outcome.bar), outcome
