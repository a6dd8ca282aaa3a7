"""Finding test rows that are copies of training rows."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.recipe import canonical
from modelyard.tables import Column
from modelyard.tables.wording import count
from modelyard_training.components.guards.identifiers import find_identifiers
from modelyard_training.graph.declare import Step
from modelyard_training.graph.rows import Rows

_MAX_TEST_ROWS = 20_000
_MAX_TRAINING_ROWS = 2_000_000
# The columns of most values are enough to tell rows apart.
_MAX_COLUMNS = 100
_WORTH_A_WARNING = 0.01

Digests = NDArray[np.uint64]


def warn_of_copies_across(step: Step, train: Rows, test: Rows) -> None:
    """For a split. Ids are ignored, since a row that was entered twice has two."""
    if step.quiet:
        return
    ids = {found.column for found in find_identifiers(train, train.slots)}
    columns = [c for c in train.columns if c.type != "id" and c.name not in ids and c.name not in train.blocks]
    names = _telling(columns, train.rows)
    if not names:
        return
    ours, theirs = _sampled(test.frame, names, _MAX_TEST_ROWS), _sampled(train.frame, names, _MAX_TRAINING_ROWS)
    # A few columns rule out nearly all training rows, and the rest of those need not be read.
    theirs = theirs.filter(pl.Series(_among(_digests(theirs, names[:3]), np.unique(_digests(ours, names[:3])))))
    copied = _among(_digests(ours, names), np.unique(_digests(theirs, names)))
    _report(step, copied, test.rows, "Put Deduplicate before the split, or split by group.")


def digests_of_training(rows: Rows, names: Sequence[str]) -> tuple[list[str], Digests]:
    """What a model remembers of its rows: some of these raw columns, and a sorted digest of each row in them."""
    names = _telling([column for column in rows.source if column.name in names], rows.rows)
    return names, np.unique(_digests(_sampled(rows.raw(), names, _MAX_TRAINING_ROWS), names))


def warn_of_seen_rows(step: Step, names: Sequence[str], digests: Digests, raw: pl.DataFrame) -> None:
    """For an evaluation, whose rows may come from another dataset."""
    if names and not step.quiet and set(names) <= set(raw.columns):
        copied = _among(_digests(_sampled(raw, names, _MAX_TEST_ROWS), names), digests)
        _report(step, copied, raw.height, "Test on rows that the model has not seen.")


def _telling(columns: Sequence[Column], rows: int) -> list[str]:
    """The columns to compare; none if they allow so few combinations that different rows must often be equal."""
    columns = sorted(columns, key=lambda column: -column.distinct)[:_MAX_COLUMNS]
    combinations = math.prod(max(column.distinct, 1) for column in columns)
    is_free_form = any(column.type in ("text", "image") for column in columns)
    return [column.name for column in columns] if is_free_form or combinations > 1000 * rows else []


def _sampled(frame: pl.DataFrame, names: Sequence[str], most: int) -> pl.DataFrame:
    frame = pl.DataFrame({name: frame.get_column(name).alias("") for name in names})
    if frame.height <= most:
        return frame
    positions = np.sort(np.random.default_rng(0).choice(frame.height, most, replace=False))
    return pl.DataFrame({name: frame.get_column(name).alias("").gather(positions) for name in names})


def _digests(frame: pl.DataFrame, names: Sequence[str]) -> Digests:
    digests = np.zeros(frame.height, np.uint64)
    for name in names:
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
        digests += canonical(frame.get_column(name)).hash().to_numpy()
    return digests


def _among(digests: Digests, known: Digests) -> NDArray[np.bool_]:
    return pl.Series(digests).is_in(pl.Series(known).implode()).to_numpy()


def _report(step: Step, copied: NDArray[np.bool_], rows: int, remedy: str) -> None:
    if not copied.any():
        return
    share = float(copied.mean())
    number = f"{'about ' if len(copied) < rows else ''}{round(share * rows):,}"
    facts = f"found {number} of the {count(rows, 'test row')} ({share:.1%}) among the training rows too"
    if share < _WORTH_A_WARNING:
        step.log(f"{facts}.")
    else:
        step.warn(f"{step.title} {facts}. A model can score on those from memory. {remedy}")
