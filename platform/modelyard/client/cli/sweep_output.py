"""Showing a sweep and its trials."""

import json
from collections.abc import Mapping
from typing import Any

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.sweeps import Sweep, Trial


def watch(client: Client, sweep: Sweep) -> Sweep:
    """A line for each trial as it ends."""
    try:
        for news in client.sweeps.watch(sweep.id):
            if isinstance(news, Trial):
                output.progress(_line(news, sweep.objective.metric))
            else:
                sweep = news
    except KeyboardInterrupt:
        output.progress(f"\nIt goes on without you. `modelyard sweep stop {sweep.id}` stops it.")
        raise
    return sweep


def show(sweep: Sweep, as_json: bool, importances: Mapping[str, float] | None = None) -> None:
    if as_json:
        extra = {} if importances is None else {"importances": importances}
        output.show(sweep.model_dump(mode="json") | extra, as_json=True)
        return
    best = sweep.best
    facts = {
        "id": sweep.id,
        "name": sweep.name,
        "state": sweep.state,
        "reason": sweep.reason,
        "objective": f"{sweep.objective.goal} the {sweep.objective.summary} {sweep.objective.metric}",
        "trials": f"{progress_of(sweep)}{_tally(sweep)}",
        "best": best and f"trial {best.number}, with {value_of(best)} ({sweep.kind} {best.workload_id})",
        "values": best and _assignments(best.params),
        "importances": ", ".join(f"{name} {share:.0%}" for name, share in (importances or {}).items()),
    }
    output.show(facts, as_json=False)


def progress_of(sweep: Sweep) -> str:
    ended = sum(number for state, number in sweep.counts.items() if state not in ("running", "skipped"))
    return f"{ended:,} of {sweep.trials:,}"


def value_of(trial: Trial | None) -> str:
    return "" if trial is None or trial.value is None else f"{trial.value:.6g}"


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tally(sweep: Sweep) -> str:
    parts = [f"{number:,} {state}" for state, number in sweep.counts.items() if number]
    return f" ({', '.join(parts)})" if parts else ""


def _assignments(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={text_of(value)}" for name, value in params.items())


def _line(trial: Trial, metric: str) -> str:
    outcome = f"{metric} {value_of(trial)}" if trial.state == "succeeded" else trial.reason
    return f"#{trial.number:<3} {trial.state:<9}  {_assignments(trial.params)}  {outcome}"
