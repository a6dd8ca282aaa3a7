from enum import StrEnum
from typing import Annotated

import typer

from modelyard.client.api import Api, Json
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, connect
from modelyard.client.errors import ModelyardError

_HOURS = {"gpu_hours": "GPU-hours", "cpu_hours": "CPU-hours", "memory_gb_hours": "GB-hours"}


class Grouping(StrEnum):
    TEAM = "team"
    USER = "user"
    KIND = "kind"
    GPU_MODEL = "gpu-model"


def usage(
    team: Annotated[str | None, typer.Option(help="A team's name or id; by default all of yours.")] = None,
    by: Annotated[Grouping, typer.Option(help="What a row stands for.")] = Grouping.TEAM,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="By default the month's first day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="By default today, in UTC.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the GPU-hours and CPU-hours that your teams held, and this month's budgets."""
    if as_csv and as_json:
        raise typer.BadParameter("Give --csv or --json, not both.")
    api, grouping = connect(), by.name.lower()
    whose = {"team": _team_id(api, team)} if team else {}
    days = {name: day for name, day in (("since", since), ("until", until)) if day}
    report = api.get("/usage", **whose, **days)
    rows = report[f"by_{grouping}"]
    if as_csv:
        print(_csv(grouping, rows), end="")
        return
    budgets = api.get("/usage/forecasts", **whose)["items"]
    if as_json:
        period = {name: report[name] for name in ("since", "until", "total")}
        output.show(period | {"rows": rows, "budgets": budgets}, as_json=True)
        return
    print(f"Held from {report['since']} to {report['until']}\n")
    lines = [*rows, report["total"] | {"name": "total"}]
    output.show_table([by.value, *_HOURS.values()], ([row["name"], *(_hours(row[h]) for h in _HOURS)] for row in lines))
    if budgets:
        print("\nGPU-hours this month\n")
        output.show_table(["team", "model", "used", "budget", "forecast", "runs out"], map(_budget, budgets))


def _team_id(api: Api, name_or_id: str) -> str:
    teams = api.get("/usage/legend")["items"]
    for field in ("name", "id"):
        for team in teams:
            if team[field] == name_or_id:
                return str(team["id"])
    yours = ", ".join(team["name"] for team in teams[:10])
    raise ModelyardError(f'There is no team "{name_or_id}" that you can see.' + (f" There are: {yours}." * bool(yours)))


def _csv(grouping: str, rows: list[Json]) -> str:
    # Polars is slow to import, and no other form of this command needs it.
    import polars as pl

    from modelyard.tables import write_csv

    names = {grouping: [output.plain(row["name"]) for row in rows]}
    return write_csv(pl.DataFrame(names | {name: [round(row[name], 6) for row in rows] for name in _HOURS}))


def _budget(row: Json) -> list[str]:
    spent = row["budget_hours"] is not None and row["used_hours"] >= row["budget_hours"]
    hours = (_hours(row[name]) for name in ("used_hours", "budget_hours", "forecast_hours"))
    return [row["team"], row["gpu_model"], *hours, "spent" if spent else row["runs_out_on"] or ""]


def _hours(hours: float | None) -> str:
    return "none" if hours is None else f"{hours:,.1f}"
