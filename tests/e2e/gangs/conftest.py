"""One site whose two nodes are network namespaces. `test_gangs.py` runs this folder."""

import pytest

import modelyard
from tests.support import hosts, wheels

TOKEN = "the-admins-token"

collect_ignore_glob = [] if hosts.are_apart() else ["test_*.py"]


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """Each node has three simulated GPUs."""
    folder = wheels.installed(wheels.wheel_folder(tmp_path_factory.mktemp("wheels")), "keel")
    variables = {"MODELYARD_WHEEL_DIR": str(folder), "MODELYARD_EGRESS_ALLOW": f"{hosts.own_address()}:8080"}
    variables |= {"MODELYARD_CPU_OVERSUBSCRIPTION": "8", "MODELYARD_SHRINK_SECONDS": "0.1"}
    options = {"gpus": 3, "own_gpus": 3, "admin_token": TOKEN}
    with hosts.site_on_two_nodes(tmp_path_factory.mktemp("site"), variables, **options) as running:
        yield running
        assert "Traceback" not in running.output


@pytest.fixture
def client(site):
    with modelyard.Client(site.url, TOKEN) as client:
        yield client
        # One that a failed test has left would keep the next test's waiting.
        for job in client.jobs.list():
            if not job.ended:
                client.jobs.cancel(job.id)


@pytest.fixture
def spread():
    """Hardware for two workers, of which a node has room for one."""
    return {"workers": 2, "gpus": 2}
