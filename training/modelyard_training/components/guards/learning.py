"""The checks on what a model is about to learn from."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from modelyard.bundle.recipe import Fitted, input_slot
from modelyard.bundle.transforms.categories import Cross, Hash
from modelyard.tables import Column, Table
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._ports import Features
from modelyard_training.components.guards.identifiers import find_identifiers, named_identifier
from modelyard_training.components.guards.leaks import Leak, find_leaks
from modelyard_training.graph.declare import Draft, Step
from modelyard_training.graph.guards import changed_target
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows, TableSketch

# A class is small when the largest has this many times its rows.
_IMBALANCE = 10
_MAX_WARNINGS = 5


def warn_before_run(draft: Draft, table: TableSketch, target: Column, inputs: Sequence[Column]) -> None:
    named = [found for column in inputs if (found := named_identifier(column))]
    for identifier in named[:_MAX_WARNINGS]:
        draft.warn(identifier.message(), param="exclude")
    sources = table.origins_of(target.name)
    if len(sources) > 1 and sources <= _origins(table, (column.name for column in inputs)):
        draft.warn(
            f"The target {quote(target.name)} is computed from {quote_all(sorted(sources))}, and the model is given "
            "all of them, so it can only learn that formula. Leave out those that are not known in advance.",
            param="exclude",
        )


def refuse_fitted_target(rows: Rows, target: str) -> None:
    """Analysis says the same where it knows the columns."""
    for made in rows.recipe([target]).steps:
        if isinstance(made.transform, Fitted):
            raise Fault(changed_target(target, f"The step {quote(made.node)}"), param="target")


def warn_of_features(step: Step, features: Features) -> None:
    if step.quiet:
        return
    names, target = [column.name for column in features.inputs], features.target.name
    leaks = find_leaks(features.rows, target, features.task, names)
    identifiers = find_identifiers(features.rows, names)
    # Encoding a column hides what it is, so the columns that went into the steps are examined too.
    sketch = features.rows.sketch()
    if any(features.rows.slots[name] != input_slot(name) for name in names):
        told = _origins(sketch, [name for leak in leaks for name in leak.columns])
        raw, used = _before_steps(features), _origins(sketch, names) - told
        plain = [column.name for column in raw.columns if column.name in used and column.type not in ("text", "image")]
        leaks += find_leaks(raw, target, features.task, plain)
        told = _origins(sketch, [identifier.column for identifier in identifiers])
        identifiers += find_identifiers(raw, _encoded_whole(features.rows, names) - told - {target})
    warn_of_leaks(step, leaks, target)
    for identifier in identifiers[:_MAX_WARNINGS]:
        step.warn(identifier.message())
    if features.classes:
        warn_of_imbalance(step, features.classes, np.bincount(features.y).tolist())


def warn_of_leaks(step: Step, leaks: Sequence[Leak], target: str) -> None:
    for leak in leaks[:_MAX_WARNINGS]:
        step.warn(leak.message(target))
    if others := [name for leak in leaks[_MAX_WARNINGS:] for name in leak.columns]:
        step.warn(f"{quote_all(others)} may leak the target too.")


def _origins(table: TableSketch, names: Iterable[str]) -> frozenset[str]:
    return frozenset[str]().union(*map(table.origins_of, names))


def _before_steps(features: Features) -> Rows:
    """The raw columns, beside the target as the model learns it."""
    rows, target = features.rows, features.target
    columns = {column.name: column for column in (*rows.source, target)}
    frame = pl.DataFrame(rows.raw().to_dict() | {target.name: rows.values(target.name)})
    return Rows.of(Table(frame, list(columns.values())))


def _encoded_whole(rows: Rows, names: Iterable[str]) -> set[str]:
    """The raw columns that these encode. An id is no feature for being a join's key, or for a part cut out of it."""
    steps = rows.recipe(names).steps
    encoding = [step for step in steps if isinstance(step.transform, Fitted | Hash | Cross)]
    read = {slot for step in encoding for slot in step.reads}
    return {column.name for column in rows.source if input_slot(column.name) in read}


def warn_of_imbalance(step: Step, classes: Sequence[str], sizes: Sequence[int]) -> None:
    largest, smallest, rows = int(np.argmax(sizes)), int(np.argmin(sizes)), sum(sizes)
    if sizes[largest] >= _IMBALANCE * sizes[smallest]:
        step.warn(
            f"The classes are imbalanced: {quote(classes[smallest])} has {count(sizes[smallest], 'row')} and "
            f"{quote(classes[largest])} has {sizes[largest]:,}, so always answering {quote(classes[largest])} has an "
            f"accuracy of {sizes[largest] / rows:.1%}. Judge by AUC or macro F1, and try Balance classes if the rare "
            "ones matter."
        )
