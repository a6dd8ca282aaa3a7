"""How much each parameter matters. It takes a forest of trees, so it is kept until another trial ends."""

from functools import lru_cache

from modelyard_training.sweeps.models import Fate, Sweep

_JUDGED = (Fate.SUCCEEDED, Fate.PRUNED)


def of(sweep: Sweep) -> dict[str, float]:
    return _of(sweep.pk, sweep.trials.filter(state__in=_JUDGED).count())


@lru_cache(256)
def _of(sweep_id: str, judged: int) -> dict[str, float]:
    from modelyard_training.sweeps import study  # A site with no sweep need not load Optuna.

    sweep = Sweep.objects.only("settings").get(pk=sweep_id)
    return study.importances(sweep.plan, [trial.observed() for trial in sweep.trials.filter(state__in=_JUDGED)])
