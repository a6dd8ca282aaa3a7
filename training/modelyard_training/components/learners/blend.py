from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import Field

from modelyard.bundle import Bundle
from modelyard.bundle.blending import blend_bundles
from modelyard.tables.wording import count, quote
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._profiling import side_by_side
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Fault, Params

PORTS = ("first", "second", "third", "fourth", "fifth", "sixth")
T = TypeVar("T")


def _weight(port: str) -> Any:
    description = f"How much the {port} model counts, against the others."
    return Field(1.0, ge=0, le=1e6, title=f"{port.capitalize()} weight", description=description)


class BlendParams(Params):
    first_weight: float = _weight("first")
    second_weight: float = _weight("second")
    third_weight: float = _weight("third")
    fourth_weight: Annotated[float, ADVANCED] = _weight("fourth")
    fifth_weight: Annotated[float, ADVANCED] = _weight("fifth")
    sixth_weight: Annotated[float, ADVANCED] = _weight("sixth")


def _weighed(params: BlendParams, given: Sequence[T | None]) -> list[tuple[T, float]]:
    pairs = ((model, getattr(params, f"{port}_weight")) for port, model in zip(PORTS, given, strict=True))
    return [(model, weight) for model, weight in pairs if model and weight]


def _preview(draft: Draft, params: BlendParams, **models: LearningSketch | None) -> LearningSketch | None:
    weights = [weight for _, weight in _weighed(params, [port in draft.wired for port in PORTS])]
    if draft.wired and not weights:
        raise Fault("Every model has the weight 0. Give one of them more.", param="first_weight")
    draft.summary = " + ".join(f"{weight / sum(weights):.0%}" for weight in weights)
    known = {port: model for port, model in models.items() if model}
    first = next(iter(known.values()), None)
    for port, model in known.items():
        if model.target is None:
            raise Fault("Only models that predict a column can be blended, not clusters or anomalies.", port=port)
        if first and first.target and (model.task, model.target.name) != (first.task, first.target.name):
            raise Fault(
                f"This model predicts {quote(model.target.name)} by {model.task}, but another predicts "
                f"{quote(first.target.name)} by {first.task}. Give them the same target and task.",
                port=port,
            )
    counted = [model for model, _ in _weighed(params, [models[port] for port in PORTS])]
    if not counted or len(counted) < len(weights):
        return None
    inputs = {column.name: column for model in counted for column in model.inputs}
    raw_inputs = frozenset[str]().union(*(model.raw_inputs for model in counted))
    one = counted[0]
    return LearningSketch(
        one.task, one.target, list(inputs.values()), one.width, one.outputs, {}, raw_inputs, one.label_inputs
    )


@component("Blend", "Models", preview=_preview, methods="A weighted mean of probabilities or of predicted numbers.")
def blend(
    step: Step,
    params: BlendParams,
    first: Model,
    second: Model,
    third: Model | None,
    fourth: Model | None,
    fifth: Model | None,
    sixth: Model | None,
) -> Model:
    """Averages several models of one target into a single model. Each keeps its own features, and models that err in
    different ways gain the most. A blend can be blended again.
    """
    members = _weighed(params, [first, second, third, fourth, fifth, sixth])
    bundle = blend_bundles([(model.title, Bundle.load(model.path), weight) for model, weight in members])
    path = step.output_file("bundle.zip")
    bundle.save(path)
    step.log(f"blended {count(len(bundle.predictors), 'model')}.")
    rows = side_by_side([model.rows for model, _ in members])
    return replace(members[0][0], path=path, node=step.node, title=step.title, metrics={}, rows=rows)
