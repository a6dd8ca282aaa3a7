from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import keel
import keel.numpy as knp
from modelyard.tables.wording import count
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._saving import save_unsupervised
from modelyard_training.components.learners._design import Design
from modelyard_training.components.learners._encoding import STRETCH
from modelyard_training.components.learners._inputs import fit_without_target, plan_without_target
from modelyard_training.components.learners._lloyd import seed_centres, settle
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows


class KMeansParams(Params):
    clusters: int = Field(4, ge=2, le=200, title="Clusters", description="How many groups to find.")
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")
    starts: Annotated[int, ADVANCED] = Field(
        10, ge=1, le=100, title="Starts", description="How many times to start afresh. The tightest result is kept."
    )
    iterations: Annotated[int, ADVANCED] = Field(
        300, ge=1, le=10_000, title="Iterations", description="The most times to move the centres in one start."
    )
    seed: Annotated[int, ADVANCED] = Field(0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the first centres.")


def _plan(params: KMeansParams, table: TableSketch) -> LearningSketch:
    if table.rows < params.clusters:
        message = f"{count(table.rows, 'row')} cannot make {params.clusters} clusters. Ask for fewer, or add rows."
        raise Fault(message, param="clusters")
    return plan_without_target(table, params.exclude, "clustering", params.clusters)


def _preview(draft: Draft, params: KMeansParams, table: TableSketch | None) -> LearningSketch | None:
    draft.summary = count(params.clusters, "cluster")
    return _plan(params, table) if table else None


@component(
    "k-means",
    "Models",
    preview=_preview,
    methods="Greedy k-means++ seeding and Lloyd's iterations on keel. In a large table the starts compete on a "
    "sample, and the best goes on with all the rows.",
)
def kmeans(step: Step, params: KMeansParams, table: Rows) -> Model:
    """Groups similar rows. Numbers are standardised and categories one-hot encoded, as Prepare features does. The
    model gives a row's cluster, numbered from the largest, and its distance from that cluster's centre.
    """
    preprocessing = fit_without_target(step, table, _plan(params, table.sketch()), params.exclude)
    random = np.random.default_rng(params.seed)
    design = sample = Design.of(table, preprocessing)
    if table.rows > STRETCH:
        sample = Design.of(table.take(np.sort(random.choice(table.rows, STRETCH, replace=False))), preprocessing)
    tried = []
    for start in range(1, params.starts + 1):
        tried.append(settle(sample, seed_centres(sample, params.clusters, random), params.iterations))
        step.progress(start / (params.starts + 1))
    best = min(tried, key=lambda clustering: clustering.inertia[-1])
    if sample is not design:
        best = settle(design, best.centres, params.iterations)
    for iteration, inertia in enumerate(best.inertia, 1):
        step.metric("inertia", iteration, inertia)

    order = np.argsort(-best.sizes, kind="stable")[: np.count_nonzero(best.sizes)]
    if len(order) < params.clusters:
        step.warn(f"The rows differ too little for {params.clusters} clusters, so there are {len(order)}.")
    sizes = best.sizes[order]
    step.log(f"the clusters hold {', '.join(f'{size:,.0f}' for size in sizes)} rows.")
    names = [str(number) for number in range(1, len(order) + 1)]
    program = _export(best.centres[design.places][:, order].T)
    return save_unsupervised(step, table, preprocessing, program, "clustering", names, sizes / table.rows)


def _export(centres: NDArray[np.float32]) -> tuple[str, bytes]:
    weights = knp.asarray(np.ascontiguousarray(centres))
    row = keel.ShapeDtypeStruct(centres.shape[1:], np.float32)
    return keel.export.export(lambda features: knp.sqrt(knp.sum((features - weights) ** 2, axis=1)), row).serialize()
