"""A second node, with a data folder of its own, joins a site on PostgreSQL and Redis."""

import signal
import subprocess

import pytest

from tests.e2e.cli import steps
from tests.support.servers import Postgres, Redis
from tests.support.site import Site, clean_environment, command, modelyard
from tests.support.waiting import eventually, free_ports

SCRIPT = """
import os, signal, sys, time, urllib.request
saved = os.environ["MODELYARD_CHECKPOINT_DIR"] + "/state"
if os.path.exists(saved):
    sys.exit(print("resumed from", open(saved).read()))
signal.signal(signal.SIGTERM, lambda *_: sys.exit(open(saved, "w").write("the second node") and 0))
own = "{MODELYARD_URL}/api/v1/workloads/{MODELYARD_WORKLOAD}".format(**os.environ)
token = {"Authorization": "Bearer " + os.environ["MODELYARD_TOKEN"]}
print("the API says", urllib.request.urlopen(urllib.request.Request(own, headers=token)).status)
time.sleep(200)
"""


@pytest.mark.slow
def test_a_second_node_trains_serves_and_hands_its_work_back(tmp_path):
    with Postgres(migrated=True) as database, Redis() as broker:
        servers = {"MODELYARD_DATABASE_URL": database.url, "MODELYARD_BROKER_URL": broker.url}
        with Site(tmp_path / "site", steps.TOKEN, variables=servers) as site:
            variables = servers | {
                "MODELYARD_SECRET_KEY": (site.data_dir / "secret_key").read_text(),
                "MODELYARD_FILES_DIR": str(site.data_dir / "files"),
            }
            relay = f"127.0.0.1:{free_ports(1)[0]}"
            common = ["worker", "--web-url", site.url, "--name", "second"]
            flags = ["--simulate-gpus=2", "--cpus=3", "--oversubscription=1", "--memory-gb=2", f"--relay={relay}"]
            with (tmp_path / "worker.log").open("w") as log:
                worker = subprocess.Popen(
                    [*command(), *common, f"--data-dir={tmp_path / 'second'}", *flags],
                    env=clean_environment(**variables),
                    stdout=log,
                    stderr=log,
                )
            try:
                output = (tmp_path / "worker.log").read_text
                eventually(lambda: "Ctrl-C" in output() or worker.poll() is not None)
                assert output().split() == [
                    *f'The node "second" has joined {site.url} CPUs 3 Memory 2.0 GB GPUs 2 (simulated)'.split(),
                    *f"Sandbox Yes Relay {relay} Ctrl-C stops it.".split(),
                ]
                twin = modelyard(*common, f"--data-dir={tmp_path / 'twin'}", variables=variables)
                assert (twin.returncode, 'A node named "second" is running already' in twin.stderr) == (1, True)
                use_and_stop(site, worker, tmp_path)
                assert "Traceback" not in output() + site.output
            finally:
                worker.kill()
                worker.wait()


def use_and_stop(site, worker, folder):
    local = eventually(lambda: [node["id"] for node in site.get("/nodes")["items"] if node["name"] == "local"])[0]
    site.api.post(f"/nodes/{local}/cordon").raise_for_status()
    run, deployment = steps.deploy_flowers(site, folder)
    assert steps.species_of(deployment) == "setosa"
    assert site.get(f"/workloads/{run['id']}")["attempts"][0]["node"] == "second"
    project = site.get(f"/runs/{run['id']}")["project_id"]
    job = site.post(f"/projects/{project}/jobs", script=SCRIPT, filename="job.py", preemptible=True, memory_gb=1)["id"]
    eventually(lambda: "the API says 200" in site.get(f"/workloads/{job}/logs")["text"])

    worker.send_signal(signal.SIGINT)
    assert worker.wait(60) == 0
    site.api.post(f"/nodes/{local}/uncordon").raise_for_status()
    assert site.json("job", "wait", job)["state"] == "succeeded"
    assert [attempt["node"] for attempt in site.get(f"/workloads/{job}")["attempts"]] == ["second", "local"]
    assert site.get(f"/workloads/{job}/logs")["text"].endswith("resumed from the second node\n")
    assert steps.species_of(deployment) == "setosa"
