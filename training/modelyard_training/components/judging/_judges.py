"""A judge holds what is true of some rows, and scores any predictions for them. There is one for each task."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Bundle
from modelyard.tables import Column, input_columns
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.components._labels import class_labels, class_numbers, target_numbers
from modelyard_training.components._plan import MAX_CLASSES
from modelyard_training.components._scores import classification_scores, ranking_scores, rarer_class, regression_scores
from modelyard_training.components.judging._charts import class_curve, spread_of
from modelyard_training.components.judging._profiles import profiles
from modelyard_training.graph.params import Fault
from modelyard_training.graph.reports import Anomalies, ClassScores, Cluster, Confusion, Residuals

MAX_RESIDUALS = 1000
MAX_CONFUSION_CLASSES = 100
MAX_CURVES = 20
# A silhouette compares every pair of rows.
MAX_SILHOUETTE_ROWS = 5000


class Examples(NamedTuple):
    """For each row, its label, and a number that is larger where a person should look first."""

    actual: pl.Series | None
    surprise: NDArray[np.float64]


class Judge(ABC):
    @abstractmethod
    def scores(self, predictions: pl.DataFrame, only: Collection[str] | None = None) -> dict[str, float]:
        """`only` spares the work of other metrics."""

    @abstractmethod
    def baseline(self, predictions: pl.DataFrame) -> dict[str, float]:
        """The scores of a predictor that ignores its inputs."""

    @abstractmethod
    def details(self, predictions: pl.DataFrame) -> dict[str, Any]:
        """The fields of a report that belong to this task."""

    @abstractmethod
    def examples(self, predictions: pl.DataFrame) -> Examples: ...


class ClassJudge(Judge):
    """`shares` are those of the classes in training, or empty where they are not known."""

    def __init__(
        self, known: list[str], shares: NDArray[np.float64], target: Column, values: pl.Series, positive: str | None
    ) -> None:
        self.labels = class_labels(pl.DataFrame({target.name: values}), target, known)
        self.unseen = unseen = sorted(set(self.labels.unique()) - set(known))
        if len(unseen) > MAX_CLASSES or (len(unseen) > 1 and len(unseen) == self.labels.n_unique() < len(values)):
            raise Fault(
                f"The table's classes ({quote_all(unseen, 3)}) are not the model's ({quote_all(known, 3)}). "
                "Spell them alike in both datasets."
            )
        self.classes = [*known, *unseen]
        self.actual = class_numbers(self.labels, self.classes)
        self.sizes = np.bincount(self.actual, minlength=len(self.classes))
        self._shares = shares
        self.positive = positive_class(known, positive, self.sizes)

    def scores(self, predictions: pl.DataFrame, only: Collection[str] | None = None) -> dict[str, float]:
        return classification_scores(self.actual, self._probabilities(predictions), positive=self.positive, only=only)

    def baseline(self, predictions: pl.DataFrame) -> dict[str, float]:
        here = self.sizes / self.sizes.sum()
        shares = np.pad(self._shares, (0, len(here) - len(self._shares))) if len(self._shares) else here
        # Balancing leaves the classes tied. The one that is commonest here must win, or any model would look good.
        constant = np.broadcast_to(shares * (1 + 1e-12 * here), (len(self.actual), len(here)))
        return classification_scores(self.actual, constant, positive=self.positive)

    def details(self, predictions: pl.DataFrame) -> dict[str, Any]:
        probabilities, width = self._probabilities(predictions), len(self.classes)
        predicted = probabilities.argmax(axis=1)
        said, right = np.bincount(predicted, minlength=width), np.bincount(self.actual, predicted == self.actual, width)
        confusion = None
        if width <= MAX_CONFUSION_CLASSES:
            counts = np.bincount(self.actual * width + predicted, minlength=width**2).reshape(width, width)
            confusion = Confusion(classes=self.classes, counts=counts.tolist())
        drawable = [k for k in range(width - len(self.unseen)) if 0 < self.sizes[k] < len(self.actual)]
        drawn = sorted(sorted(drawable, key=lambda k: (k != self.positive, -self.sizes[k]))[:MAX_CURVES])
        return {
            "confusion": confusion,
            "positive": None if self.positive is None else self.classes[self.positive],
            "classes": [
                ClassScores(
                    name=name, rows=int(n), precision=hits / max(m, 1), recall=hits / max(n, 1), f1=2 * hits / (n + m)
                )
                for name, n, m, hits in zip(self.classes, self.sizes, said, right, strict=True)
                if n + m
            ],
            "curves": [class_curve(self.classes[k], self.actual == k, probabilities[:, k], True) for k in drawn],
        }

    def examples(self, predictions: pl.DataFrame) -> Examples:
        return Examples(self.labels, 1 - self._probabilities(predictions)[np.arange(len(self.actual)), self.actual])

    def _probabilities(self, predictions: pl.DataFrame) -> NDArray[np.float64]:
        columns = [series.to_numpy() for series in predictions.get_columns()[1:]]
        return np.column_stack([*columns, np.zeros((predictions.height, len(self.unseen)))])


def positive_class(classes: list[str], chosen: str | None, sizes: NDArray[np.integer]) -> int | None:
    if chosen and chosen not in classes:
        hint = suggest(chosen, classes) or f" The classes are {quote_all(classes, 12)}."
        raise Fault(f"There is no class {quote(chosen)}.{hint}", param="positive")
    if chosen:
        return classes.index(chosen)
    return rarer_class(sizes) if len(classes) == 2 else None


class NumberJudge(Judge):
    """`mean` holds that of the training rows, or is empty where it is not known."""

    def __init__(self, mean: NDArray[np.float64], target: Column, values: pl.Series) -> None:
        self.actual = target_numbers(pl.DataFrame({target.name: values}), target)
        self._mean = mean[0] if len(mean) else self.actual.mean()

    def scores(self, predictions: pl.DataFrame, only: Collection[str] | None = None) -> dict[str, float]:
        return regression_scores(self.actual, _column(predictions, "prediction"))

    def baseline(self, predictions: pl.DataFrame) -> dict[str, float]:
        return regression_scores(self.actual, np.full_like(self.actual, self._mean))

    def details(self, predictions: pl.DataFrame) -> dict[str, Any]:
        predicted, shown = _column(predictions, "prediction"), _sample(len(self.actual), MAX_RESIDUALS)
        return {
            "residuals": Residuals(actual=self.actual[shown].tolist(), predicted=predicted[shown].tolist()),
            "errors": spread_of(self.actual - predicted),
        }

    def examples(self, predictions: pl.DataFrame) -> Examples:
        return Examples(pl.Series(self.actual), np.abs(self.actual - _column(predictions, "prediction")))


class ClusterJudge(Judge):
    def __init__(self, bundle: Bundle, inputs: pl.DataFrame) -> None:
        self._names, self._fields, self._inputs = bundle.manifest.classes or [], bundle.manifest.inputs, inputs
        self._sample = _sample(inputs.height, MAX_SILHOUETTE_ROWS)
        self._points = bundle.encode(inputs[self._sample])

    def scores(self, predictions: pl.DataFrame, only: Collection[str] | None = None) -> dict[str, float]:
        return self._mean_silhouette(self._clusters(predictions)[self._sample])

    def baseline(self, predictions: pl.DataFrame) -> dict[str, float]:
        """Clusters of the same sizes, dealt at random."""
        return self._mean_silhouette(np.random.default_rng(0).permutation(self._clusters(predictions)[self._sample]))

    def details(self, predictions: pl.DataFrame) -> dict[str, Any]:
        clusters = self._clusters(predictions)
        sampled = clusters[self._sample]
        widths = self._silhouettes(sampled)
        traits = profiles(self._fields, input_columns(self._inputs, self._fields), clusters, len(self._names))
        return {
            "clusters": [
                Cluster(
                    name=name,
                    rows=int(np.sum(clusters == k)),
                    silhouette=float(widths[sampled == k].mean()) if widths is not None and k in sampled else None,
                    traits=traits[k],
                )
                for k, name in enumerate(self._names)
            ]
        }

    def examples(self, predictions: pl.DataFrame) -> Examples:
        """A cluster is best shown by the rows nearest to its centre."""
        return Examples(None, -_column(predictions, "distance"))

    def _clusters(self, predictions: pl.DataFrame) -> NDArray[np.int32]:
        return class_numbers(predictions.get_column("prediction"), self._names)

    def _mean_silhouette(self, clusters: NDArray[np.int32]) -> dict[str, float]:
        widths = self._silhouettes(clusters)
        return {} if widths is None else {"silhouette": float(widths.mean())}

    def _silhouettes(self, clusters: NDArray[np.int32]) -> NDArray[np.float64] | None:
        from sklearn import config_context, metrics

        if not 1 < len(np.unique(clusters)) < len(clusters):
            return None
        with config_context(working_memory=64):
            return np.asarray(metrics.silhouette_samples(self._points, clusters), np.float64)


class AnomalyJudge(Judge):
    """Without `is_anomaly` nothing says which rows are anomalies, so there are no scores."""

    def __init__(self, threshold: float, is_anomaly: NDArray[np.bool_] | None) -> None:
        self._threshold, self._is_anomaly = threshold, is_anomaly

    def scores(self, predictions: pl.DataFrame, only: Collection[str] | None = None) -> dict[str, float]:
        return {} if self._is_anomaly is None else ranking_scores(self._is_anomaly, _column(predictions, "score"))

    def baseline(self, predictions: pl.DataFrame) -> dict[str, float]:
        return {} if self._is_anomaly is None else ranking_scores(self._is_anomaly, np.zeros(predictions.height))

    def details(self, predictions: pl.DataFrame) -> dict[str, Any]:
        scores, known = _column(predictions, "score"), self._is_anomaly
        flagged = int((predictions.get_column("prediction") == "anomaly").sum())
        found: dict[str, Any] = {
            "anomalies": Anomalies(threshold=self._threshold, flagged=flagged, scores=spread_of(scores))
        }
        if known is not None:
            found |= {"positive": "anomaly", "curves": [class_curve("anomaly", known, scores, False)]}
        return found

    def examples(self, predictions: pl.DataFrame) -> Examples:
        return Examples(None, _column(predictions, "score"))


def _column(predictions: pl.DataFrame, name: str) -> NDArray[np.float64]:
    return predictions.get_column(name).to_numpy()


def _sample(rows: int, most: int) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
