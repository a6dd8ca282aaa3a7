"""Runs the primitive suite in several processes, since most of its time goes to compiling."""

import itertools
import json
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.gpu.processes import Processes

TESTS = "tests/engine/gpu/test_cases.py"


@dataclass(frozen=True)
class Failure:
    name: str
    message: str
    detail: str = ""


@dataclass(frozen=True)
class Tally:
    total: int
    passed: int
    skipped: int
    failures: list[Failure]
    problem: str
    """Why pytest could not run the tests at all."""

    @property
    def unfinished(self) -> int:
        return self.total - self.passed - self.skipped - len(self.failures)

    @property
    def ok(self) -> bool:
        return self.passed > 0 and not (self.failures or self.unfinished or self.problem)


def run(
    processes: Processes, workers: int, deadline: float, keyword: str = "", tests: str = TESTS, platform: str = "cuda"
) -> Tally:
    folder = processes.scratch / "claims"
    folder.mkdir()
    command = ["-m", "pytest", "-q", "-p", "benchmarks.gpu.claims", "-p", "no:cacheprovider", "-k", keyword, tests]
    variables = {
        "KEEL_CLAIMS": str(folder),
        "KEEL_PLATFORMS": platform,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "",
        # The tests may import JAX, which would take most of the card in each process.
        "JAX_PLATFORMS": "cpu",
        "OPENBLAS_NUM_THREADS": "1",
        "KEEL_CPU_THREADS": "1",
    }
    crashes: dict[str, str] = {}
    problems: list[str] = []

    def work(worker: int) -> None:
        """Starts one process after another, until the tests or the time run out."""
        for turn in itertools.count():
            name = f"{worker}.{turn}"
            ending = processes.python(*command, deadline=deadline, KEEL_CLAIMANT=name, **variables)
            if ending.status is None:
                return
            crashes[name] = f"Its process {ending}"
            claims, total = _claims(folder), _total(folder)
            if total and len(claims) >= total:
                return
            if not any(claim.get("process") == name for claim in claims):
                problems.append(f"pytest {ending}")
                return

    threads = [threading.Thread(target=work, args=[worker], daemon=True) for worker in range(workers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    claims, failures = [claim for claim in _claims(folder) if claim], []
    for claim in claims:
        if claim["outcome"] == "failed":
            failures.append(Failure(claim["name"], claim["message"], claim["detail"]))
        elif claim["outcome"] == "started":
            cause = crashes.get(claim["process"], "It was still running at the deadline.")
            failures.append(Failure(claim["name"], cause.partition(":\n")[0], cause))
    counts, total = Counter(claim["outcome"] for claim in claims), _total(folder)
    problem = problems[0] if problems else "" if total else "pytest had not collected the tests by the deadline."
    return Tally(total, counts["passed"], counts["skipped"], failures, problem)


def _claims(folder: Path) -> list[dict[str, str]]:
    return [json.loads(file.read_text() or "{}") for file in sorted(folder.glob("*.json"))]


def _total(folder: Path) -> int:
    return max((int(file.name.removeprefix("total-")) for file in folder.glob("total-*")), default=0)
