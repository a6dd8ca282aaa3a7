"""How far each raw input pushes each row's prediction."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.manifest import Manifest
from modelyard.bundle.predictor import Columns, Predictor
from modelyard.bundle.recipe import Recipe
from modelyard.bundle.tree_runtime import TreeRuntime
from modelyard.tables import from_rows, input_columns

_LEAST_PROBABILITY = 1e-12


def by_shapley_values(
    predictor: Predictor, runtime: TreeRuntime, manifest: Manifest, inputs: Columns
) -> NDArray[np.float64]:
    """A feature that comes from several inputs gives each an equal share."""
    chosen = predictor.outputs(inputs, manifest).argmax(axis=1)
    owners = _owners(predictor, [field.name for field in manifest.inputs])
    result, start = np.empty((len(chosen), len(manifest.inputs))), 0
    for columns in predictor.prepared(inputs):
        features = predictor.preprocessing.encode(columns)
        # A row has a value for each feature and each class.
        for part in np.array_split(features, min(manifest.output_width, len(features))):
            values, classes = runtime.shapley_values(part), chosen[start : start + len(part)]
            if manifest.output_width == 2:
                own = values[:, 0] * np.where(classes, 1, -1)[:, None]
            else:
                own = values[np.arange(len(part)), classes]
            result[start : start + len(part)] = own @ owners
            start += len(part)
    scaling = predictor.preprocessing.target
    return result * scaling.scale if scaling else result


def by_replacement(
    outputs: Callable[[Columns], NDArray[np.float64]], manifest: Manifest, inputs: Columns
) -> NDArray[np.float64]:
    """What the prediction loses when one input takes its typical value, or for a text, no value."""
    actual = outputs(inputs)
    rows = np.arange(len(actual))
    chosen = actual.argmin(axis=1) if manifest.task == "clustering" else actual.argmax(axis=1)

    def strength(values: NDArray[np.float64]) -> NDArray[np.float64]:
        own: NDArray[np.float64] = values[rows, chosen]
        if manifest.task == "clustering":
            # How much nearer the row is to its own centre than to the next.
            others = np.where(np.arange(values.shape[1]) == chosen[:, None], np.inf, values)
            own = others.min(axis=1) - own
        elif manifest.task == "classification":
            own = np.clip(own, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            own = np.log(own / (1 - own))
        return own

    example = {field.name: None if field.type == "text" else field.example for field in manifest.inputs}
    typical = input_columns(from_rows([example], manifest.inputs), manifest.inputs)
    everywhere = pl.zeros(len(actual), pl.UInt32, eager=True)
    replaced = ({**inputs, name: value.gather(everywhere)} for name, value in typical.items())
    return np.column_stack([strength(actual) - strength(outputs(columns)) for columns in replaced])


def _owners(predictor: Predictor, names: list[str]) -> NDArray[np.float64]:
    """Each feature's share for each input."""
    recipe, shares = predictor.recipe, []
    for encoder in predictor.preprocessing.encoders:
        sources = {encoder.column}
        if recipe:
            sources = Recipe.needed_for({"": recipe.columns[encoder.column]}, recipe.steps).inputs()
        shares.append(np.tile([(name in sources) / max(len(sources), 1) for name in names], (encoder.width, 1)))
    return np.concatenate(shares)
