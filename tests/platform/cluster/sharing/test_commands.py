"""`quota`, `queue` and `node`, over HTTP."""

import json
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from modelyard.client import ModelyardError
from modelyard.client.cli import app, nodes
from modelyard.cluster.models import Attempt
from modelyard.cluster.services.nodes import leave


@pytest.fixture
def cli(live_server, site_admin):
    def cli(line, caller=site_admin, status=0):
        token = caller.http.defaults["HTTP_AUTHORIZATION"].removeprefix("Bearer ")
        variables = {"MODELYARD_URL": live_server.url, "MODELYARD_TOKEN": token, "COLUMNS": "200"}
        result = CliRunner().invoke(app, line, env=variables, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else " ".join(result.output.split())

    return cli


def test_a_quota_is_changed_in_parts(cli, vision):
    cli("quota set Vision --guaranteed 2 --borrow-limit 1 --storage 2T --user-memory 512M --cpus 6")
    quota = cli("quota set Vision --monthly-hours 300 --borrow-limit none --cpus none --json")["quota"]
    assert quota["gpus"] == [{"gpu_model": "Simulated", "guaranteed": 2, "borrow_limit": None, "monthly_hours": 300}]
    assert (quota["storage_gb"], quota["user_memory_gb"], quota["cpus"]) == (2048, 0.5, None)
    assert "Simulated 0 2 0 none 0 300" in cli("quota show Vision", vision.member)
    assert "Simulated 4 4 2 0" in cli("quota list")
    assert cli("quota set Default --monthly-hours 9 --json")["gpus"][0]["guaranteed"] == 2
    assert cli("quota set Vision --unset --json")["quota"]["gpus"] == []

    assert 'neither a whole number from 0 nor "none"' in cli("quota set Vision --borrow-limit 1.5", status=2)
    assert "Give something to change" in cli("quota set Vision", status=2)
    for line, refusal in {
        "--guaranteed 5": "cannot be guaranteed 5",
        "--gpu-model X --guaranteed 1": 'model "X". There are: Simulated.',
    }.items():
        with pytest.raises(ModelyardError, match=refusal):
            cli(f"quota set Vision {line}")
    with pytest.raises(ModelyardError, match="admin"):
        cli("quota set Vision --guaranteed 1", vision.member)


def test_a_change_that_preempts_has_to_be_confirmed(cli, vision, schedule, obey):
    work = vision.submit("[red]\x1b[2J", gpus=2, preemptible=True)
    schedule()
    line = "quota set Vision --borrow-limit 1"
    assert f"would preempt 1 workload: {work.pk} [red]\ufffd[2J (vera, Vision)" in cli(f"{line} --dry-run")
    with pytest.raises(ModelyardError, match="Nothing was changed"):
        cli(line)
    schedule()
    assert (Attempt.objects.get().stop_by, cli("queue")) == (None, "Nothing is waiting.")
    cli(f"{line} --yes")
    schedule(), obey()
    assert f'1 {work.pk} job "[red]\ufffd[2J" of vera, team Vision This cannot start unless' in cli("queue")
    vision.submit()
    listed = cli("queue --team Vision --limit 1 --json", vision.member)
    assert ([entry["id"] for entry in listed["queue"]], listed["count"]) == ([work.pk], 2)


def test_a_drain_waits_until_the_node_is_empty(cli, vision, schedule, obey, monkeypatch):
    vision.submit(gpus=1, preemptible=True)
    schedule()
    assert "first cordoned 1 1/16 0.0/64.0 1/4 Simulated" in cli("node cordon first")
    assert "first draining 1" in cli("node drain first --detach")
    monkeypatch.setattr(nodes, "time", SimpleNamespace(sleep=lambda seconds: obey()))
    assert cli("node drain first --json")["workloads"] == 0
    assert "first drained 0" in cli("node list")
    assert "first online" in cli("node uncordon first")
    with pytest.raises(ModelyardError, match=r'There is no node "last"\. There are: first'):
        cli("node cordon last")


def test_a_node_that_has_left_can_be_removed(cli, node):
    leave(node)
    assert cli("node remove first --json") == {"id": node.pk, "name": "first", "removed": True}
    assert cli("node list --json") == {"nodes": []}
