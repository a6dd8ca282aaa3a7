"""Running a model over data of which each device takes some rows."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.dtypes import DType
from keel._core.pytree import tree_leaves
from keel._parallel.portions import Deal
from keel._transforms.placement import device_get
from keel.data import Dataset
from keel.train._batches import Batch, labelled
from keel.train._scoring import Scoring
from keel.train._sharing.crew import Crew
from keel.train._sharing.forward import Forward, whole
from keel.train._sharing.scoring import Scores, check_mergeable, merged


class Scorer:
    """From each local device's model to the scores over all of the data. `through` is a plan's `call`."""

    def __init__(
        self,
        crew: Crew,
        batches: Dataset,
        scoring: Scoring,
        half: DType | None,
        through: Callable[[Callable[[Any], Any], Any], Any] = lambda function, model: function(model),
    ) -> None:
        forward, scores = Forward(half, local_batch=crew.local_batch), Scores(scoring, local_batch=crew.local_batch)

        def score(totals: list[Any], model: Any, batch: Batch, examples: int) -> list[Any]:
            deal = Deal(examples, crew.size)
            return list(through(lambda m: scores(totals, forward(m, batch.inputs, deal), batch, deal)[1], model))

        check_mergeable(scoring)
        self._crew, self._batches, self._scoring = crew, crew.dealt(batches), scoring
        self._score = crew.compiled(score, donate_argnums=0, static_argnums=3)

    def __call__(self, models: Sequence[Any]) -> dict[str, float]:
        totals, empty = [self._scoring.start() for _ in models], True
        with self._batches.epoch() as elements:
            for examples, parts in self._crew.ahead(elements):
                arguments = zip(totals, models, map(labelled, parts), [examples] * len(parts), strict=True)
                totals, empty = self._score(list(arguments)), False
        if empty:
            raise ValueError("There is nothing to evaluate the model on: the data has no examples.")
        return self._scoring.results(merged(self._scoring.all(), totals))


def outputs_by_batch(crew: Crew, model: Any, inputs: Dataset, half: DType | None) -> list[Any]:
    """The whole outputs of each batch, on the host of every process."""
    forward = Forward(half, local_batch=crew.local_batch)

    def predict(model: Any, inputs: Any, examples: int) -> Any:
        applied = forward(model, inputs, deal := Deal(examples, crew.size))
        return applied.outputs if applied.is_whole else whole(applied.outputs, deal)

    compiled = crew.compiled(predict, static_argnums=2)
    with crew.dealt(inputs, lambda batch: len(tree_leaves(batch)[0])).epoch() as elements:
        batches = crew.ahead(elements)
        return [device_get(compiled([(model, part, examples) for part in parts])[0]) for examples, parts in batches]
