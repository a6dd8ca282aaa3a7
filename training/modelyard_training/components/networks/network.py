from pydantic import Field

from modelyard.tables.wording import count, size
from modelyard_training.components._ports import Features, LearningSketch, Network
from modelyard_training.components.networks._feed import Feed
from modelyard_training.components.networks._plan import Plan, plan
from modelyard_training.components.networks._presets import small_mlp
from modelyard_training.components.networks._wiring import fault_at, wiring_of
from modelyard_training.components.networks.layers.inputs import READS
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.findings import NetworkAnalysis
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.params import Params

MAX_PARAMETERS = 50_000_000
# The weights, their gradients, Adam's two averages, and the best epoch's weights.
_COPIES = 5
_FLOAT_BYTES = 4


class NetworkParams(Params):
    architecture: Architecture = Field(
        default_factory=small_mlp, title="Layers", description="The layers between the features and the output."
    )


def _totals(planned: Plan, feed: Feed) -> NetworkAnalysis:
    cost = planned.cost
    return NetworkAnalysis(
        parameters=cost.parameters,
        flops=cost.flops,
        fixed_bytes=cost.parameters * _COPIES * _FLOAT_BYTES,
        row_bytes=cost.kept_bytes + feed.width * _FLOAT_BYTES,
        columns={layer: feed.offered(*kinds) for layer, kinds in READS.items()},
        remedies=planned.remedies,
    )


def _preview(draft: Draft, params: NetworkParams, features: LearningSketch | None) -> LearningSketch | None:
    draft.summary = count(len(params.architecture.layers), "layer")
    if features is None:
        draft.faults += wiring_of(params.architecture).faults
        return None
    feed = Feed.sketched(features)
    planned = plan(params.architecture, feed, features.outputs)
    draft.faults += planned.faults
    draft.shapes, draft.network = planned.shapes, _totals(planned, feed)
    total = planned.cost.parameters
    draft.summary += f" · {count(total, 'weight')}"
    if total > MAX_PARAMETERS:
        raise fault_at(
            max(draft.shapes, key=lambda shape: shape.parameters).id,
            f"The network is too large: it has {total:,} weights; the limit is {MAX_PARAMETERS:,}. Use fewer units.",
        )
    return features


@component(
    "Network",
    "Models",
    preview=_preview,
    methods="A directed acyclic graph of keel.nn layers. Shapes, operations and memory come from tracing those layers.",
)
def network(step: Step, params: NetworkParams, features: Features) -> Network:
    """A neural network, built from layers. A last Dense layer, sized for the target, is added for you."""
    feed = Feed.of(features)
    planned = plan(params.architecture, feed, features.outputs)
    if planned.faults:
        raise planned.faults[0]
    totals = _totals(planned, feed)
    shapes = [entry.shape for entry in planned.shapes if entry.parameters and "/" not in entry.id]
    route = " → ".join("×".join(map(str, shape)) for shape in [[feed.width], *shapes])
    step.log(f"{route}, with {count(totals.parameters, 'weight')}.")
    step.log(f"a row takes {totals.flops:,} operations, and about {size(totals.row_bytes)} in training.")
    return Network(features, params.architecture)
