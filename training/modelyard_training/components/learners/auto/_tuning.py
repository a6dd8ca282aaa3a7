"""Proposing further candidates with Optuna, which keeps a study for each family."""

from collections.abc import Callable
from typing import Any

from modelyard_training.components.learners.auto._candidates import Candidate, Family, Shape, boosted, forest, network

_RANDOM_TRIALS = 4


class Tuner:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._studies: dict[Family, Any] = {}

    def propose(self, family: Family) -> tuple[Candidate, Callable[[float | None], None]]:
        """A candidate, and what must be told its loss, or None if it could not be fitted."""
        import optuna

        if family not in self._studies:
            optuna.logging.set_verbosity(optuna.logging.ERROR)
            sampler = optuna.samplers.TPESampler(seed=self._shape.seed, n_startup_trials=_RANDOM_TRIALS)
            self._studies[family] = optuna.create_study(sampler=sampler)
        study = self._studies[family]
        trial = study.ask()

        def tell(loss: float | None) -> None:
            study.tell(trial, loss, optuna.trial.TrialState.FAIL if loss is None else None)

        return _drawn(family, trial, self._shape), tell


def _drawn(family: Family, trial: Any, shape: Shape) -> Candidate:
    def between(name: str, low: float, high: float) -> float:
        """On a logarithmic scale, and to two digits, since people read the pipeline that comes of it."""
        return float(f"{trial.suggest_float(name, low, high, log=True):.2g}")

    def one_of(name: str, *options: Any) -> Any:
        return trial.suggest_categorical(name, options)

    view = one_of("view", *shape.views_for(family))
    if family == "linear":
        is_sparse = not shape.has_text and one_of("is_sparse", False, True)
        return Candidate(family, view, {"l2": between("l2", 0.001, 300), "l1": between("l1", 0.03, 30) * is_sparse})
    if family == "random_forest":
        leaf_rows, share = round(between("leaf_rows", 1, 30)), between("feature_share", 0.1, 1)
        return forest(shape, view, leaf_rows=leaf_rows, feature_share=share, row_share=one_of("row_share", 0.632, 0.9))
    if family == "network":
        return network(
            shape,
            view,
            steps=round(between("steps", 500, 8000)),
            units=[one_of("units", 64, 128, 256)] * one_of("depth", 1, 2, 3),
            dropout=one_of("dropout", 0, 0.1, 0.3),
            learning_rate=between("learning_rate", 0.001, 0.01),
            weight_decay=between("weight_decay", 0.01, 1),
        )
    losses = ["squared", *["absolute"] * shape.by_median, *["poisson"] * shape.is_counts]
    return boosted(
        shape,
        view,
        learning_rate=between("learning_rate", 0.02 if shape.rows < 10_000 else 0.035, 0.12),
        leaves=round(between("leaves", 4, min(max(shape.rows // 20, 8), 255))),
        leaf_rows=round(between("leaf_rows", 2, 60)),
        feature_share=between("feature_share", 0.15, 1),
        row_share=one_of("row_share", 0.6, 0.8, 1),
        l2=between("l2", 0.01, 20),
        bins=15 if shape.has_text else one_of("bins", 63, 255, 1023),
        random_splits=one_of("random_splits", False, True),
        loss=one_of("loss", *losses),
    )
