from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modelyard.bundle.transforms.numbers import Clip
from modelyard.tables.wording import count, quote
from modelyard_training.components.features._columns import (
    QUANTITIES,
    Excluded,
    QuantityColumns,
    chosen,
    require,
    summary,
)
from modelyard_training.components.features._numbers import Numbers, mean_and_deviation, present
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params, When
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch


class ClipParams(Params):
    columns: QuantityColumns = Field([], title="Columns", description="Leave it empty for every column of numbers.")
    exclude: Excluded = Field([])
    method: Literal["quantiles", "deviations", "quartiles", "limits"] = Field(
        "quantiles", title="Method", description="How the lowest and the highest value are chosen."
    )
    tail: Annotated[float, When(method=["quantiles"])] = Field(
        0.01, ge=0, le=0.49, title="Share at each end", description="With 0.01, the 1st and the 99th percentile."
    )
    distance: Annotated[float, When(method=["deviations", "quartiles"])] = Field(
        3,
        ge=0,
        le=1000,
        title="Distance",
        description="In standard deviations from the mean, or in interquartile ranges beyond the quartiles.",
    )
    lowest: Annotated[float | None, When(method=["limits"])] = Field(
        None, title="Lowest", description="Leave it empty for no lower limit."
    )
    highest: Annotated[float | None, When(method=["limits"])] = Field(
        None, title="Highest", description="Leave it empty for no upper limit."
    )


def _preview(draft: Draft, params: ClipParams, table: TableSketch | None) -> TableSketch | None:
    if params.method == "limits":
        if params.lowest is None and params.highest is None:
            raise Fault("Give a lowest value, a highest value, or both.", param="lowest")
        if params.lowest is not None and params.highest is not None and params.lowest > params.highest:
            raise Fault(f"The lowest value, {params.lowest:g}, is above the highest. Swap them.", param="lowest")
    if table is None:
        return None
    columns = chosen(table, params.columns, QUANTITIES, params.exclude)
    require(columns, "numbers")
    draft.summary = f"{summary(columns)} · {params.method}"
    return table.renumber(columns)


@component(
    "Clip outliers",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Winsorising at quantiles, at standard deviations from the mean, at Tukey's fences, or at fixed limits.",
)
def clip(step: Step, params: ClipParams, table: Rows) -> Rows:
    """Pulls extreme numbers in to limits that are learnt from the training rows. No row is dropped."""
    derivations = []
    for column in chosen(table, params.columns, QUANTITIES, params.exclude):
        numbers = present(table, column.name)
        lowest, highest = _limits(numbers, params)
        derivations.append(Derivation(Clip(lowest=lowest, highest=highest), [column.name], [NewColumn(column.name)]))
        clipped = np.clip(numbers, lowest, highest)
        if changed := int((clipped != numbers).sum()):
            span = f"{clipped.min():g} to {clipped.max():g}"
            step.log(f"clipped {count(changed, 'value')} of {quote(column.name)}, which now runs from {span}.")
            if clipped.min() == clipped.max() and numbers.min() < numbers.max():
                step.warn(f"Clipping leaves only one value in {quote(column.name)}. Leave that column alone.")
    return table.derive(step.node, derivations)


def _limits(numbers: Numbers, params: ClipParams) -> tuple[float | None, float | None]:
    if params.method == "limits":
        return params.lowest, params.highest
    if len(numbers) == 0:
        return None, None
    if params.method == "deviations":
        mean, deviation = mean_and_deviation(numbers)
        return mean - params.distance * deviation, mean + params.distance * deviation
    tail = params.tail if params.method == "quantiles" else 0.25
    low, high = np.quantile(numbers, [tail, 1 - tail]).tolist()
    margin = params.distance * (high - low) if params.method == "quartiles" else 0
    return low - margin, high + margin
