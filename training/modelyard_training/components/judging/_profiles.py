"""What sets each cluster apart, in terms of the model's raw inputs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.tables import Field
from modelyard.tables.values import spell
from modelyard_training.graph.reports import Trait

MAX_TRAITS = 5
_MAX_VALUES = 20


def profiles(
    fields: Sequence[Field], columns: Mapping[str, pl.Series], clusters: NDArray[np.int32], count: int
) -> list[list[Trait]]:
    """For each cluster, the inputs in which it is furthest from the whole, each at most once."""
    best: list[dict[str, Trait]] = [{} for _ in range(count)]
    for field in fields:
        for value, numbers in _measures(field, columns[field.name]):
            known = np.isfinite(numbers)
            numbers, members = numbers[known], clusters[known]
            with np.errstate(all="ignore"):
                if not known.any() or not 0 < (scale := numbers.std()) < np.inf:
                    continue
                means = np.bincount(members, numbers, count) / np.bincount(members, minlength=count)
            overall = numbers.mean()
            for traits, mean in zip(best, means, strict=True):
                deviation, rival = (mean - overall) / scale, traits.get(field.name)
                # A category is described by the value that it has more of, never by one that it lacks.
                if np.isfinite(mean) and (value is None or deviation > (rival.deviation if rival else 0)):
                    traits[field.name] = Trait(
                        column=field.name, value=value, within=mean, overall=overall, deviation=deviation
                    )
    return [sorted(traits.values(), key=lambda trait: -abs(trait.deviation))[:MAX_TRAITS] for traits in best]


def _measures(field: Field, column: pl.Series) -> Iterator[tuple[str | None, NDArray[np.float64]]]:
    if field.type in ("integer", "number"):
        yield None, column.cast(pl.Float64).to_numpy()
    elif field.type in ("category", "boolean"):
        tally = column.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
        for value in tally.get_column("value").head(_MAX_VALUES):
            yield spell(value), column.eq_missing(value).cast(pl.Float64).to_numpy()
