from typing import Annotated

import polars as pl
from pydantic import Field

from modelyard.bundle import Bundle
from modelyard.tables import Column, ColumnType, Table
from modelyard.tables.wording import count, quote
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components.judging._held_out import check_inputs, inputs_for
from modelyard_training.components.judging._predictions import names_beside
from modelyard_training.components.judging._reasons import reason_columns, reasons_for
from modelyard_training.components.judging.load_model import RegisteredSketch
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows, describe


class PredictParams(Params):
    keep: ColumnNames = Field(
        [], title="Columns to keep", description="Columns to pass on, such as ids. Leave it empty to keep them all."
    )
    reasons: int = Field(
        0, ge=0, le=10, title="Reasons", description="How many of each row's most telling inputs to name."
    )
    max_explained: Annotated[int, ADVANCED] = Field(
        1_000_000,
        ge=1,
        le=2**31 - 1,
        title="Most rows to explain",
        description="Reasons take far longer than predictions. Rows after this many get none.",
    )


def _kept(table: TableSketch | Rows, params: PredictParams) -> list[Column]:
    plain = {c.name: c for c in table.columns if c.name not in table.blocks and c.type != "image"}
    if refused := [name for name in params.keep if name not in plain]:
        raise Fault(f"{quote(refused[0])} holds images or vectors, which cannot be kept.", param="keep")
    return [plain[name] for name in dict.fromkeys(params.keep or plain)]


def _output_types(task: str, names: list[str], params: PredictParams) -> dict[str, ColumnType]:
    first: ColumnType = "number" if task == "regression" else "category"
    return {name: first if name == "prediction" else "number" for name in names} | reason_columns(params.reasons)


def _foreseen_outputs(model: LearningSketch) -> list[str]:
    """The classes of a model that has yet to be trained are not known, and so neither are their columns."""
    if isinstance(model, RegisteredSketch):
        return model.manifest.output_names()
    return ["prediction", *{"clustering": ["distance"], "anomaly": ["score"]}.get(model.task, [])]


def _preview(
    draft: Draft, params: PredictParams, model: LearningSketch | None, table: TableSketch | None
) -> TableSketch | None:
    if table is None:
        return None
    draft.summary = count(table.rows, "row") + (f" · {count(params.reasons, 'reason')}" if params.reasons else "")
    kept = _kept(table, params)
    if model is None:
        return None
    check_inputs(model, table, "score")
    types = _output_types(model.task, _foreseen_outputs(model), params)
    classes = model.outputs if model.task != "regression" else table.rows
    made = [
        Column(name=name, type=type, missing=0, distinct=classes if name == "prediction" else table.rows)
        for name, type in types.items()
    ]
    return TableSketch([*_renamed(kept, types), *made], table.rows)


@component(
    "Predict",
    "Evaluation",
    preview=_preview,
    role="opaque",
    methods="The saved bundle's own prediction. Reasons are TreeSHAP values for LightGBM models, and otherwise the "
    "change in the output when an input is replaced by a typical value.",
)
def predict(step: Step, params: PredictParams, model: Model, table: Rows) -> Table:
    """Adds the model's prediction to each row, as its endpoint would give it, and can name each row's main reasons
    among the raw inputs. The table needs no label.
    """
    bundle, kept = Bundle.load(model.path), _kept(table, params)
    inputs = inputs_for(bundle, table)
    outputs = bundle.predict(inputs).to_dict()
    if params.reasons:
        reasons = reasons_for(bundle, inputs.head(params.max_explained), params.reasons, step.progress)
        if unexplained := table.rows - reasons.height:
            step.warn(f'The last {count(unexplained, "row")} have no reasons. Raise "Most rows to explain".')
        outputs |= pl.concat([reasons, reasons.clear(unexplained)]).to_dict()
    types = _output_types(bundle.manifest.task, bundle.manifest.output_names(), params)
    renamed = _renamed(kept, types)
    frame = pl.DataFrame({new.name: table.values(old.name) for old, new in zip(kept, renamed, strict=True)} | outputs)
    step.log(f"scored {count(table.rows, 'row')} with {model.title}.")
    return Table(frame, [*renamed, *(describe(name, type, outputs[name]) for name, type in types.items())])


def _renamed(columns: list[Column], outputs: dict[str, ColumnType]) -> list[Column]:
    names = names_beside((column.name for column in columns), outputs)
    return [column.model_copy(update={"name": names[column.name]}) for column in columns]
