import pytest

from tests.training.sweeps.driving import Driven

RATE = [{"name": "rate", "low": 0, "high": 1}]


@pytest.fixture
def start(owner, project, node):
    """Makes a sweep: by default of a script's rate, for the least loss."""

    def start(by=owner, **fields):
        usual = {"space": RATE, "objective": {"metric": "loss", "goal": "minimize"}, "seed": 1}
        usual |= {} if {"job_id", "pipeline_id"} & set(fields) else {"job": {"script": "pass", "memory_gb": 0}}
        return Driven(by, node, by.post(f"/projects/{project.pk}/sweeps", **usual | fields))

    return start
