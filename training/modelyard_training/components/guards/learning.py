"""The checks on what a model is about to learn from."""

from collections.abc import Sequence

import numpy as np

from modelyard.bundle.recipe import Fitted
from modelyard.tables import Column
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._ports import Features
from modelyard_training.components.guards.identifiers import find_identifiers, named_identifier
from modelyard_training.components.guards.leaks import find_leaks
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
    if len(sources) > 1 and sources <= frozenset[str]().union(*(table.origins_of(column.name) for column in inputs)):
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
    for leak in leaks[:_MAX_WARNINGS]:
        step.warn(leak.message(target))
    if others := [name for leak in leaks[_MAX_WARNINGS:] for name in leak.columns]:
        step.warn(f"{quote_all(others)} may leak the target too.")
    for identifier in find_identifiers(features.rows, names)[:_MAX_WARNINGS]:
        step.warn(identifier.message())
    if features.classes:
        warn_of_imbalance(step, features.classes, np.bincount(features.y).tolist())


def warn_of_imbalance(step: Step, classes: Sequence[str], sizes: Sequence[int]) -> None:
    largest, smallest, rows = int(np.argmax(sizes)), int(np.argmin(sizes)), sum(sizes)
    if sizes[largest] >= _IMBALANCE * sizes[smallest]:
        step.warn(
            f"The classes are imbalanced: {quote(classes[smallest])} has {count(sizes[smallest], 'row')} and "
            f"{quote(classes[largest])} has {sizes[largest]:,}, so always answering {quote(classes[largest])} has an "
            f"accuracy of {sizes[largest] / rows:.1%}. Judge by AUC or macro F1, and try Balance classes if the rare "
            "ones matter."
        )
