"""From a table on a wire to what a saved model takes, and to the labels that it is judged by."""

import hashlib
from collections.abc import Iterable

import polars as pl

from modelyard.bundle import Bundle
from modelyard.bundle.recipe import Recipe, input_slot
from modelyard.tables.convert import NUMERIC
from modelyard.tables.wording import quote, quote_all
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.graph.declare import TableSketch
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows


def check_inputs(model: LearningSketch, table: TableSketch, what: str, also: Iterable[str] = ()) -> None:
    if lacking := [*also, *sorted(model.raw_inputs - _offered(table))]:
        raise Fault(f"The table to {what} lacks {quote_all(lacking)}, which the model needs.", port="table")


def check_labelled(model: LearningSketch, table: TableSketch, what: str) -> None:
    target, types = model.target, {column.name: column.type for column in table.columns}
    if target is None:
        check_inputs(model, table, what)
        return
    findable = target.name in types or (model.label_inputs or {target.name}) <= _offered(table)
    check_inputs(model, table, what, [] if findable else [target.name])
    is_made = bool(model.label_inputs)
    if model.task == "regression" and not is_made and types.get(target.name, "number") not in NUMERIC:
        raise Fault(f"In the table to {what}, {quote(target.name)} does not hold numbers.", port="table")


def _offered(table: TableSketch) -> set[str]:
    return {name for column in table.columns for name in (column.name, *table.origins_of(column.name))}


def inputs_for(bundle: Bundle, table: Rows) -> pl.DataFrame:
    """The bundle repeats the steps that it was trained behind, so it gets those inputs as the source had them.

    An input that it takes as it is comes from the table as it now stands. A table from another source can therefore
    be renamed, cast or computed into the shape that the model expects.
    """
    raw, present = table.raw().to_dict(), plain_columns(table)
    worked_on = {name for predictor in bundle.predictors for name in _worked_on(predictor.recipe)}
    wanted = [field.name for field in bundle.manifest.inputs]
    columns = {
        name: raw[name] if name in raw and (name in worked_on or name not in present) else present[name]
        for name in wanted
        if name in raw or name in present
    }
    # The bundle itself matches names that differ in case, and says which are lacking.
    return pl.DataFrame(columns if len(columns) == len(wanted) else raw | present | columns)


def _worked_on(recipe: Recipe | None) -> set[str]:
    if recipe is None:
        return set()
    renamed = {name: slot for name, slot in recipe.columns.items() if slot != input_slot(name)}
    return Recipe(steps=recipe.steps, columns=renamed).inputs()


def plain_columns(table: Rows) -> dict[str, pl.Series]:
    return {name: values for name, values in table.frame.to_dict().items() if name not in table.blocks}


def labels_for(model: Model, table: Rows) -> pl.Series:
    """A target that steps made, perhaps after the split, is made for these rows in the same way."""
    assert model.target is not None
    name, raw, present = model.target.name, table.raw().to_dict(), plain_columns(table)
    recipe = model.label
    if recipe and recipe.inputs() <= raw.keys() and not (name in present and table.recipe([name]) == recipe):
        return recipe.run({source: raw[source] for source in recipe.inputs()})[name]
    if name not in present and name not in raw:
        raise Fault(f"The table lacks {quote(name)}, which the model predicts.", port="table")
    return (present[name] if name in present else raw[name]).alias("")


def digest_of(*frames: pl.DataFrame) -> str:
    """The same for the same rows in any order. Frames of one height stand side by side."""
    columns = [column for frame in frames for column in frame.get_columns()]
    hashes = pl.DataFrame({str(place): column for place, column in enumerate(columns)}).hash_rows()
    return hashlib.sha256(hashes.sort().to_numpy().tobytes()).hexdigest()
