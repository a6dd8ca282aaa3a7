"""Finding test rows that are copies of training rows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.recipe import canonical
from modelyard.tables import Column, Table
from modelyard.tables.wording import count
from modelyard_training.components._ports import SeenRows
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
    used = frozenset[str]().union(*train.sketch().origins.values())
    raw = Rows.of(Table(train.raw(), train.source))
    used -= {found.column for found in find_identifiers(raw, used)}
    names = _telling([column for column in raw.columns if column.name in used and column.type != "id"], train.rows)
    if not names:
        return
    ours, theirs = _sampled(test.raw(), names, _MAX_TEST_ROWS), _sampled(raw.frame, names, _MAX_TRAINING_ROWS)
    # A few columns rule out nearly all training rows, and the rest of those need not be read.
    theirs = theirs.filter(pl.Series(_among(_digests(theirs, names[:3]), _digests(ours, names[:3]))))
    copied = _among(_digests(ours, names), _digests(theirs, names))
    _report(step, copied, test.rows, "Put Deduplicate before the split, or split by group.")


def remember(step: Step, rows: Rows, names: Iterable[str]) -> SeenRows | None:
    """For a model that learns from these columns, the target among them."""
    if step.quiet:
        return None
    used = rows.recipe(names).inputs()
    telling = _telling([column for column in rows.source if column.name in used], rows.rows)
    if not telling:
        return None
    return SeenRows(rows.source, telling, _digests(_sampled(rows.raw(), telling, _MAX_TRAINING_ROWS), telling))


def warn_of_seen_rows(step: Step, seen: SeenRows | None, rows: Rows) -> None:
    """For an evaluation, whose rows may come from another dataset."""
    raw = rows.raw()
    if seen is None or step.quiet or not set(seen.columns) <= set(raw.columns):
        return
    copied = _among(_digests(_sampled(raw, seen.columns, _MAX_TEST_ROWS), seen.columns), seen.digests)
    # Of copies within one table, the split has told already.
    if rows.source != seen.source or copied.all():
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
