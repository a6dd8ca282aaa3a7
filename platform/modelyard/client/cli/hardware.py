"""The options with which a command asks for hardware."""

import re
from typing import Annotated

import typer

_PANEL = "Hardware"
_NUMBER = r"\d+(?:\.\d+)?"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_GIGABYTES = {"": 1, "m": 1 / 1024, "g": 1, "t": 1024}


def gigabytes(text: str) -> float:
    found = re.fullmatch(rf"({_NUMBER}) ?(?:([mgt])(?:i?b|i)?)?", text.strip().lower())
    if found is None:
        raise typer.BadParameter(f'"{text}" is not an amount of memory, such as 8, 8G or 512M.')
    return float(found[1]) * _GIGABYTES[found[2] or ""]


def seconds(text: str) -> int:
    written = text.strip().lower()
    written += "s" if re.fullmatch(_NUMBER, written) else ""
    if not re.fullmatch(rf"({_NUMBER}[dhms])+", written):
        raise typer.BadParameter(f'"{text}" is not a length of time, such as 90s, 45m, 1h30m or 2d.')
    return round(sum(float(number) * _SECONDS[unit] for number, unit in re.findall(rf"({_NUMBER})(.)", written)))


Cpus = Annotated[float | None, typer.Option(help="By default 1. It may be a fraction.", rich_help_panel=_PANEL)]
Memory = Annotated[
    float | None,
    typer.Option(parser=gigabytes, metavar="SIZE", help="A limit in GB, or such as 512M.", rich_help_panel=_PANEL),
]
Gpus = Annotated[float | None, typer.Option(min=0, help="0.25, 0.5 or a whole number.", rich_help_panel=_PANEL)]
GpuModel = Annotated[str | None, typer.Option(help="By default any.", rich_help_panel=_PANEL)]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes that start together, each with this.", rich_help_panel=_PANEL)
]
MinWorkers = Annotated[
    int | None,
    typer.Option(
        min=1, help="The fewest to resume with. By default 1 with keel's fit, else all.", rich_help_panel=_PANEL
    ),
]
HangTimeout = Annotated[
    int | None,
    typer.Option(
        parser=seconds,
        metavar="TIME",
        help="Workers that wait for one another this long are stopped and resumed. By default 10m; 0 is never.",
        rich_help_panel=_PANEL,
    ),
]
Priority = Annotated[int | None, typer.Option(help="From -100 to 100. Higher goes first.", rich_help_panel=_PANEL)]
TimeLimit = Annotated[
    int | None,
    typer.Option(parser=seconds, metavar="TIME", help="For each attempt, such as 1h30m.", rich_help_panel=_PANEL),
]
Retries = Annotated[
    int | None, typer.Option(min=0, help="How often it starts again after failing.", rich_help_panel=_PANEL)
]
Preemptible = Annotated[
    bool, typer.Option(help="It may borrow idle GPUs, and be stopped and requeued for that.", rich_help_panel=_PANEL)
]
