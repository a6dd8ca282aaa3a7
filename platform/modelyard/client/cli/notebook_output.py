"""Notebooks, as the command line shows them."""

from collections.abc import Sequence

from modelyard.client.api import Json
from modelyard.client.cli import output
from modelyard.client.cli.watching import local_time
from modelyard.client.notebooks import Notebook, NotebookActivity, NotebookSize


def show(notebook: Notebook, *, as_json: bool, **more: str | None) -> None:
    if as_json:
        output.show(_summary(notebook) | more, as_json=True)
        return
    activity, kills = notebook.activity, notebook.memory_kills
    facts = notebook.model_dump(include={"id", "name", "owner", "state", "reason", "environment", "node"}) | {
        "size": _size(notebook.hardware) + (" (from its next start)" if notebook.restart_needed else ""),
        "repository": " at ".join(filter(None, (notebook.repository, notebook.ref))),
        "secrets": ", ".join(notebook.secrets),
        "idle time": span(notebook.idle_seconds),
        "network": "" if notebook.network else "off",
        "use": _use(activity) if activity else "",
        "stops": _stops(activity) if activity else "",
        "memory": f"its limit has ended {kills} process{'es' * (kills > 1)}" if kills else "",
        "problems": "\n".join(notebook.problems),
    }
    output.show(facts | more, as_json=False)


def show_all(notebooks: Sequence[Notebook], *, as_json: bool, with_projects: bool) -> None:
    if as_json:
        output.show({"notebooks": [_summary(notebook) for notebook in notebooks]}, as_json=True)
        return
    rows = (
        [each.id, each.name, each.owner, *[each.project] * with_projects, each.state, _size(each.hardware), _note(each)]
        for each in notebooks
    )
    output.show_table(["id", "name", "owner", *["project"] * with_projects, "state", "size", "note"], rows)


def span(seconds: int) -> str:
    """As the options take it."""
    counts = {"d": seconds // 86400, "h": seconds // 3600 % 24, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in counts.items() if count)


def _summary(notebook: Notebook) -> Json:
    workload_id = notebook.workload.id if notebook.workload else None
    return notebook.model_dump(mode="json", exclude={"workload"}) | {"workload_id": workload_id}


def _size(size: NotebookSize) -> str:
    parts = [f"{size.cpus:g} CPU{'s' * (size.cpus > 1)}"]
    if size.memory_gb:
        parts.append(f"{size.memory_gb:.4g} GB" if size.memory_gb >= 1 else f"{size.memory_gb * 1024:.0f} MB")
    if size.gpus:
        parts.append(f"{size.gpus:g} {size.gpu_model or 'GPU' + 's' * (size.gpus > 1)}")
    return ", ".join(parts)


def _use(activity: NotebookActivity) -> str:
    if activity.cpus is None:
        return ""
    gpu = "" if activity.gpu_utilisation is None else f", GPU at {activity.gpu_utilisation:.0%}"
    return f"{activity.cpus:.2f} CPUs, {activity.memory_mb or 0:,} MB{gpu}"


def _stops(activity: NotebookActivity) -> str:
    if activity.stops_at is None:
        return "not while it is busy"
    why = "unless it is used" if activity.stops_for == "idle" else "at the end of its lifetime"
    return f"at {local_time(activity.stops_at)}, {why}"


def _note(notebook: Notebook) -> str:
    if notebook.activity is None:
        return notebook.reason.partition("\n")[0]
    return f"Stops {_stops(notebook.activity)}." if notebook.activity.stops_at else "Busy, so it keeps running."
