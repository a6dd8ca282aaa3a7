"""A pytest plugin through which several processes share one list of tests, in the folder that KEEL_CLAIMS names.

A process claims a test by creating a file, and writes the outcome into it. So no process idles while tests are left,
and one that replaces a crashed process goes on where that stopped.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import keel

_LONGEST_DETAIL = 4000
_reports: list[pytest.TestReport] = []


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _reports.append(report)


def pytest_runtestloop(session: pytest.Session) -> bool | None:
    if session.testsfailed or not session.items:
        return None  # Collecting failed, and pytest's own loop says so.
    keel.devices()  # Raises if KEEL_PLATFORMS asks for a GPU and there is none. The tests would emulate one.
    folder = Path(os.environ["KEEL_CLAIMS"])
    (folder / f"total-{len(session.items)}").touch()
    for file, item in _claimed(folder, session.items):
        _reports.clear()
        _write(file, item, "started")
        # The next test is not known yet. Naming a neighbour keeps the fixtures of the module alive.
        neighbour = next((other for other in session.items if other is not item), None)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=neighbour)
        if failed := next((report for report in _reports if report.failed), None):
            crash = getattr(failed.longrepr, "reprcrash", None)
            _write(file, item, "failed", crash.message if crash else failed.longreprtext, failed.longreprtext)
            if not _gpu_answers():
                break
        else:
            _write(file, item, "skipped" if any(report.skipped for report in _reports) else "passed")
    return True


def _claimed(folder: Path, items: list[pytest.Item]) -> Iterator[tuple[Path, pytest.Item]]:
    for number, item in enumerate(items):
        file = folder / f"{number:05}.json"
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            continue
        yield file, item


def _write(file: Path, item: pytest.Item, outcome: str, message: str = "", detail: str = "") -> None:
    draft = file.with_suffix(".draft")
    facts = {"name": item.name, "outcome": outcome, "process": os.environ["KEEL_CLAIMANT"], "message": message}
    draft.write_text(json.dumps(facts | {"detail": detail[-_LONGEST_DETAIL:]}))
    draft.replace(file)


def _gpu_answers() -> bool:
    """After a bad address every call in the process fails, and the later tests would take the blame."""
    try:
        return bool(keel.jit(lambda x: x + 1)(keel.numpy.ones(())) == 2)
    except Exception:
        return False
