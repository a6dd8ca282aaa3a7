import random

import pytest

from modelyard.cluster.agent.log import Log
from modelyard.cluster.log import following, search, segments
from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.services import attempts
from tests.support.attempts import start


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a few hundred kilobytes have all the borders that a gigabyte has."""
    monkeypatch.setattr(segments, "SMALLEST", 20_000)
    monkeypatch.setattr(segments, "LARGEST", 50_000)
    monkeypatch.setattr(search, "WINDOW", 9_000)
    monkeypatch.setattr(following, "PAGE", 30_001)


@pytest.fixture
def running(submit, node):
    """Gives a workload that runs, and the log to which its agent would write."""

    def running(most_bytes=2**30):
        workload = submit("train.py")
        return workload, Log(Attempt.objects.get(pk=start(workload.pk, node)[0].pk), most_bytes)

    return running


@pytest.fixture
def printed(running, small_pieces):
    """Gives the path of the log of a workload that has printed this text, in bursts of all sizes, and ended."""

    def printed(text):
        (workload, log), sizes, at = running(), random.Random(len(text)), 0
        while at < len(text):
            size = sizes.choice([1, 70, 3000, 6000, 24_000])
            log.append(text[at : at + size].encode())
            log.tend()
            at += size
        attempts.finish(workload.attempts.get().pk, Outcome.SUCCEEDED)
        return f"/workloads/{workload.pk}/logs"

    return printed


@pytest.fixture(scope="session")
def prose():
    draw = random.Random(0)
    words = ["loss", "Loss", "step", "0.25", "学习率", "é", "🙂", "nan", "a.b", "axb", ""]
    return "".join(" ".join(draw.choices(words, k=draw.randrange(9))) + "\n" for _ in range(12_000)) + "no line feed"
