from typing import Annotated

import numpy as np
from pydantic import Field

from modelyard.bundle.manifest import ANOMALY_CLASSES
from modelyard.bundle.runtime import BATCH_SIZES, KeelRuntime
from modelyard.tables.wording import count
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._saving import save_unsupervised
from modelyard_training.components.learners._encoding import matrix
from modelyard_training.components.learners._inputs import fit_without_target, plan_without_target
from modelyard_training.components.learners._isolation import export_forest
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows

_MIN_ROWS = 8
# Each tree sees a few hundred rows, and a quantile needs no more than this either.
_MOST_ROWS = 100_000
_MOST_CELLS = 50_000_000
# Scores that differ by less than this may swap places on another machine.
_SAME_SCORE = 2e-6


class AnomaliesParams(Params):
    share: float = Field(
        0.02,
        ge=0.0001,
        le=0.5,
        title="Share of anomalies",
        description="The share of these rows to flag. It sets the threshold on the score.",
    )
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")
    trees: Annotated[int, ADVANCED] = Field(
        200, ge=10, le=2000, title="Trees", description="More trees give steadier scores."
    )
    sample_rows: Annotated[int, ADVANCED] = Field(
        256, ge=8, le=4096, title="Rows for each tree", description="How many rows each tree learns from."
    )
    seed: Annotated[int, ADVANCED] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the samples and the splits."
    )


def _plan(params: AnomaliesParams, table: TableSketch) -> LearningSketch:
    if table.rows < _MIN_ROWS:
        raise Fault(f"Too few rows to tell what is usual: {table.rows}, and at least {_MIN_ROWS} are needed.")
    return plan_without_target(table, params.exclude, "anomaly", len(ANOMALY_CLASSES))


def _preview(draft: Draft, params: AnomaliesParams, table: TableSketch | None) -> LearningSketch | None:
    draft.summary = f"Flags {100 * params.share:g}%"
    return _plan(params, table) if table else None


@component(
    "Anomaly detection",
    "Models",
    preview=_preview,
    methods="Isolation forest (Liu, Ting and Zhou), grown by scikit-learn and run as a keel program.",
)
def anomalies(step: Step, params: AnomaliesParams, table: Rows) -> Model:
    """Finds rows that are unlike the rest, with no labels. A row that few random splits set apart gets a score near 1,
    and an ordinary one gets 0.5 or less. The model gives the score, and "anomaly" or "normal".
    """
    from sklearn.ensemble import IsolationForest

    preprocessing = fit_without_target(step, table, _plan(params, table.sketch()), params.exclude)
    most = _MOST_ROWS if preprocessing.is_sparse else min(_MOST_ROWS, _MOST_CELLS // preprocessing.width)
    chosen = np.sort(np.random.default_rng(params.seed).permutation(table.rows)[:most])
    x = matrix(table.take(chosen), preprocessing)
    sample_rows = min(params.sample_rows, len(chosen))
    forest = IsolationForest(n_estimators=params.trees, max_samples=sample_rows, random_state=params.seed).fit(x)
    program = export_forest([tree.tree_ for tree in forest.estimators_], sample_rows, preprocessing.width)

    runtime, size = KeelRuntime(*program), BATCH_SIZES[-1]
    batches = (x[start : start + size] for start in range(0, len(chosen), size))
    scores = np.concatenate([runtime.run(b.toarray() if preprocessing.is_sparse else b)[:, 0] for b in batches])
    # Just above the highest normal score, so that rows that tie with it are normal on every machine.
    threshold = float(np.quantile(scores, 1 - params.share, method="lower")) + _SAME_SCORE
    flagged = int((scores > threshold).sum())
    step.log(f"a score above {threshold:.4f} is an anomaly, as {flagged:,} of {count(len(scores), 'row')} are.")
    shares = np.array([len(scores) - flagged, flagged]) / len(scores)
    return save_unsupervised(step, table, preprocessing, program, "anomaly", list(ANOMALY_CLASSES), shares, threshold)
