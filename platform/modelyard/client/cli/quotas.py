import math
from collections.abc import Callable
from typing import Annotated

import typer

from modelyard.client.api import Json
from modelyard.client.cli import output
from modelyard.client.cli.hardware import gigabytes
from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.people import Team, team_id
from modelyard.client.errors import ModelyardError

app = typer.Typer(no_args_is_help=True, help="What each team may hold, and what it holds.")

_GPUS, _LIMITS = "One model of GPU", "The whole team"
_GPU_FIELDS = ("gpu_model", "guaranteed", "borrow_limit", "monthly_hours")
_GPU_HEADINGS = ("model", "held", "guaranteed", "borrowed", "borrow limit", "hours this month", "budget")
_EFFECTS = {"preempted": "preempt", "stranded": "leave unable to start", "started": "start"}


def _limit(help: str, panel: str = _LIMITS, read: Callable[[str], float] = float) -> typer.models.OptionInfo:
    """Infinity stands for "none", since an option that is not given is None."""

    def parse(text: str) -> float:
        if text.strip().lower() == "none":
            return math.inf
        try:
            if 0 <= (amount := read(text)) < 1e12:
                return amount
        except ValueError:
            pass
        raise typer.BadParameter(f'"{text}" is neither a {"whole " * (read is int)}number from 0 nor "none".')

    option: typer.models.OptionInfo = typer.Option(parser=parse, metavar="N|none", help=help, rich_help_panel=panel)
    return option


@app.command("list")
def list_quotas(as_json: AsJson = False) -> None:
    """Show the cluster's GPUs, and every team's share of them. For site admins."""
    quotas = connect().get("/quotas")
    if as_json:
        output.show(quotas, as_json=True)
        return
    fields = ("gpu_model", "total", "available", "guaranteed", "held")
    output.show_table(["model", *fields[1:]], ([row[field] for field in fields] for row in quotas["capacity"]))
    print()
    rows = ([team["team"], *_gpu_row(use)] for team in quotas["teams"] for use in team["gpus"])
    output.show_table(["team", *_GPU_HEADINGS], rows)


@app.command()
def show(team: Team, as_json: AsJson = False) -> None:
    """Show a team's quota beside what it holds."""
    api = connect()
    _show_standing(api.get(f"/teams/{team_id(api, team)}/quota"), as_json=as_json)


@app.command("set")
def set_quota(
    team: Team,
    gpu_model: Annotated[
        str | None, typer.Option(help="Needless if the cluster has only one.", rich_help_panel=_GPUS)
    ] = None,
    guaranteed: Annotated[
        int | None, typer.Option(min=0, help="GPUs that the team can always get.", rich_help_panel=_GPUS)
    ] = None,
    borrow_limit: Annotated[float | None, _limit("Idle GPUs that it may use beyond those.", _GPUS, int)] = None,
    monthly_hours: Annotated[float | None, _limit("Its budget of GPU-hours.", _GPUS)] = None,
    unset: Annotated[
        bool, typer.Option("--unset", help="Remove the team's quota of this model.", rich_help_panel=_GPUS)
    ] = False,
    cpus: Annotated[float | None, _limit("CPUs at once.")] = None,
    memory: Annotated[float | None, _limit("Memory at once, in GB or such as 512M.", read=gigabytes)] = None,
    storage: Annotated[float | None, _limit("Stored files, in GB or such as 2T.", read=gigabytes)] = None,
    user_gpus: Annotated[float | None, _limit("GPUs for each user, over all models.")] = None,
    user_cpus: Annotated[float | None, _limit("CPUs for each user.")] = None,
    user_memory: Annotated[float | None, _limit("Memory for each user.", read=gigabytes)] = None,
    priority_ceiling: Annotated[
        int | None, typer.Option(help="Against other teams, a higher priority counts as this.", rich_help_panel=_LIMITS)
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what the change would do.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead even if that preempts work.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change the parts of a team's quota that are given. For site admins."""
    share = _given(guaranteed=guaranteed, borrow_limit=borrow_limit, monthly_hours=monthly_hours)
    limits = _given(cpus=cpus, memory_gb=memory, storage_gb=storage, priority_ceiling=priority_ceiling)
    limits |= _given(user_gpus=user_gpus, user_cpus=user_cpus, user_memory_gb=user_memory)
    if unset and share:
        raise typer.BadParameter("--unset removes a model's quota, so it goes with none of its amounts.")
    if not (share or limits or unset):
        raise typer.BadParameter("Give something to change, such as --guaranteed 4.")
    api = connect()
    path = f"/teams/{team_id(api, team)}/quota"
    standing = api.get(path)
    quota = standing["quota"] | limits
    if share or unset:
        current = _in_effect(standing, gpu_model)
        others = [row for row in quota["gpus"] if row["gpu_model"] != current["gpu_model"]]
        quota["gpus"] = others if unset else [*others, current | share]

    effects = api.post(f"{path}/preview", **quota)
    if dry_run and as_json:
        output.show(effects, as_json=True)
    elif dry_run:
        print(output.plain(_describe(effects) or "No workload would be affected."))
    elif effects["preempted_count"] and not yes:
        raise ModelyardError(f"Nothing was changed. Add --yes to go ahead.\n{_describe(effects)}")
    else:
        _show_standing(api.put(path, **quota), as_json=as_json)


def _given(**amounts: float | None) -> Json:
    return {name: None if amount == math.inf else amount for name, amount in amounts.items() if amount is not None}


def _in_effect(standing: Json, model: str | None) -> Json:
    """Not what was set: giving the default team only a budget must not take its guarantee away."""
    shares = {use["gpu_model"]: {field: use[field] for field in _GPU_FIELDS} for use in standing["gpus"]}
    if model is None and len(shares) == 1:
        (model,) = shares
    if model not in shares:
        problem = "Name a model with --gpu-model." if model is None else f'No node has a GPU of the model "{model}".'
        raise ModelyardError(f"{problem} There are: {', '.join(shares)}." if shares else "No node has any GPU.")
    return shares[model]


def _describe(effects: Json) -> str:
    lines = []
    for name, verb in _EFFECTS.items():
        if count := effects[f"{name}_count"]:
            lines.append(f"This would {verb} {count:,} workload{'s' * (count != 1)}:")
            for effect in effects[name]:
                work = effect["workload"]
                lines.append(f"  {work['id']}  {work['name']} ({work['owner']}, {work['team']}). {effect['reason']}")
    return "\n".join(lines)


def _show_standing(standing: Json, *, as_json: bool) -> None:
    if as_json:
        output.show(standing, as_json=True)
        return
    quota = standing["quota"]
    print(output.plain(f"Team {standing['team']}: {standing['waiting']:,} waiting\n"))
    if standing["gpus"]:
        output.show_table(_GPU_HEADINGS, map(_gpu_row, standing["gpus"]))
        print()
    rows = [
        ["GPUs", "", "", _amount(quota["user_gpus"])],
        ["CPUs", *map(_amount, (standing["cpus_held"], quota["cpus"], quota["user_cpus"]))],
        ["memory, GB", *map(_amount, (standing["memory_gb_held"], quota["memory_gb"], quota["user_memory_gb"]))],
        ["storage, GB", *map(_amount, (standing["storage_gb_used"], quota["storage_gb"])), ""],
        ["priority", "", quota["priority_ceiling"], ""],
    ]
    output.show_table(["", "held", "limit", "for each user"], rows)


def _gpu_row(use: Json) -> list[str]:
    fields = ("held", "guaranteed", "borrowed", "borrow_limit", "hours_this_month", "monthly_hours")
    return [use["gpu_model"], *(_amount(use[field]) for field in fields)]


def _amount(amount: float | None) -> str:
    return "none" if amount is None else f"{amount:,.2f}".rstrip("0").rstrip(".")
