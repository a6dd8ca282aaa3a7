"""Progress on standard error: a bar on a terminal, and a few plain lines anywhere else."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from modelyard.client.cli import output
from modelyard.client.datasets import Progress


@contextmanager
def meter() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _lines()
        return
    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        counted, endless = display.add_task("", total=1, visible=False), display.add_task("", total=None, visible=False)

        def show(step: str, share: float | None) -> None:
            display.update(counted, description=output.plain(step), completed=share, visible=share is not None)
            display.update(endless, description=output.plain(step), visible=share is None)

        yield show


def _lines() -> Progress:
    last: tuple[str, int | None] | None = None

    def show(step: str, share: float | None) -> None:
        nonlocal last
        # A step that counts its rows is still the same step.
        now = re.sub(r"[\d,]+", "", step), None if share is None else int(share * 5)
        if now != last:
            output.progress(step if share is None else f"{step}: {share:.0%}")
        last = now

    return show
