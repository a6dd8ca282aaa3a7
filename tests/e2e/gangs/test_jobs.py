"""Users' scripts on two nodes."""

import contextlib
import functools
import http.server
import json
import re
import runpy
import socket
import sys
import threading
from urllib.parse import urlsplit

import numpy as np

from tests.support import hosts
from tests.support.gangs import LEFTOVERS, named
from tests.support.waiting import eventually

FIT = """
import json, os, time
from pathlib import Path
import numpy as np
import keel
from keel import nn, optim, train

class Watch(train.Callback):
    def on_step(self, run):
        attempt, rank = os.environ.get("MODELYARD_ATTEMPT"), os.environ.get("RANK")
        if (attempt, rank, run.step) in (("1", "1", 5), ("2", "0", 9)):
            print("victim, resumed from", run.resumed_from)
            Path("/proc/self/comm").write_text(f"victim{attempt}")
            time.sleep(600)

def fit(strategy):
    rows = np.random.default_rng(0).normal(size=(60, 4)).astype("float32")
    labels = (rows[:, 0] > rows[:, 1]).astype("int32")
    run = keel.fit(
        nn.Dense(4, 2, key=keel.random.key(0)), (rows, labels), loss=nn.losses.cross_entropy,
        optimizer=optim.adam(0.05), batch_size=15, epochs=3, callbacks=[Watch()], progress=False, strategy=strategy,
    )
    return {"weights": np.asarray(run.model.weight).tolist(), "resumed_from": run.resumed_from, "python": keel.__file__}

if __name__ == "__main__":
    print("result", json.dumps(fit("data_parallel")))
"""

REACH = """
import json, os, socket, sys, time, urllib.request
from mpi4py import MPI
import modelyard

def outcome(action):
    try:
        action()
    except PermissionError:
        return "refused"
    return "allowed"

world, client, (web, *servers) = MPI.COMM_WORLD, modelyard.Client(), sys.argv[1:]
seen = [outcome(lambda: socket.create_connection(server.split(":"))) for server in servers]
seen += [urllib.request.urlopen(f"http://{web}/page").read().decode(), world.allreduce(world.rank + 1)]
print("result", json.dumps(seen))
world.barrier()
# The first node's only worker ends, and MPI must outlast it.
while world.rank and not client.jobs.get(os.environ["MODELYARD_WORKLOAD"]).attempts[0].outcome:
    time.sleep(0.2)
"""


def log_of(client, job, rank=None):
    return "".join(client.jobs.logs(job.id, rank=rank))


def finished(client, job):
    job = client.jobs.wait(job.id, timeout=200)
    assert job.state == "succeeded", log_of(client, job)
    return job


def results(client, job):
    return [json.loads(re.search(r"result (.*)", log_of(client, job, rank))[1]) for rank in range(2)]


def nodes_of(job):
    return sorted(attempt.node for attempt in job.attempts if attempt.number == job.attempt)


def test_a_training_on_two_nodes_finishes_after_ranks_are_killed_with_fewer_workers_in_between(
    site, client, spread, tmp_path
):
    (script := tmp_path / "train.py").write_text(FIT)
    (tmp_path / "requirements.txt").write_text("keel\n")
    # The tests' wheels only point to modules, and so lack the library that the real `mpich` holds.
    variables = {"KEEL_CHECKPOINT_SECONDS": "0.001", "MPI4PY_LIBMPI": f"{sys.prefix}/lib/libmpi.so.12"}
    job = client.jobs.submit(tmp_path, entry="train.py", variables=variables, **spread)
    nodes = (site.process, site.worker)
    alone = runpy.run_path(str(script))["fit"](None)

    def victim(name):
        eventually(lambda: named(name, *nodes) or client.jobs.get(job.id).ended, timeout=200)
        assert named(name, *nodes), log_of(client, job)
        return named(name, *nodes)[0]

    first = victim("victim1")
    (node,) = [each for each in client.api.items("/nodes") if each["name"] == client.jobs.get(job.id).attempts[1].node]
    client.api.post(f"/nodes/{node['id']}/cordon")
    try:
        first.kill()
        second = victim("victim2")
    finally:
        client.api.post(f"/nodes/{node['id']}/uncordon")
    second.kill()

    job = finished(client, job)
    assert [(attempt.number, attempt.workers) for attempt in job.attempts] == [(1, 2), (1, 2), (2, 1), (3, 2), (3, 2)]
    assert nodes_of(job) == ["local", "second"]
    assert re.search(r"Worker 1: The process was (killed|ended) by .*It will start again", log_of(client, job))
    assert "[attempt 2] Resumed with 1 of its 2 workers" in log_of(client, job, 0)
    assert re.search(r"victim, resumed from [1-5]\n", log_of(client, job, 0))
    for result in results(client, job):
        assert 0 < result["resumed_from"] <= 9
        assert result["python"].startswith("/run/modelyard/environment/")
        np.testing.assert_allclose(result["weights"], alone["weights"], atol=1e-5)
    eventually(lambda: not named(LEFTOVERS, *nodes), what="the gang's sandboxes to end")


def test_an_unmodified_ddp_script_runs_on_two_nodes_and_on_one(client, spread, request):
    example = request.config.rootpath / "examples" / "pytorch_ddp" / "train.py"
    jobs = [client.jobs.submit(example, **hardware) for hardware in (spread, {"workers": 2})]
    across, together = (finished(client, job) for job in jobs)
    assert (len(set(nodes_of(across))), len(set(nodes_of(together)))) == (2, 1)
    for job in jobs:
        for rank in range(2):
            assert f"rank {rank} of 2 has [2.0, -1.0, 0.5]" in log_of(client, job, rank)
        assert [output.path for output in client.jobs.outputs(job.id)] == ["worker-0/model.pt"]


@contextlib.contextmanager
def serving(folder, port):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer((hosts.own_address(), port), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{hosts.own_address()}:{port}"
        server.shutdown()


def test_a_gang_on_the_network_reaches_its_peers_and_its_proxy_but_not_the_sites_servers(
    site, client, spread, tmp_path
):
    (tmp_path / "page").write_text("hello")
    (script := tmp_path / "reach.py").write_text(REACH)
    urls = (site.url, site.gateway_url, site.database_url, site.broker_url)
    servers = [urlsplit(url).netloc.rpartition("@")[2] for url in urls]
    with serving(tmp_path, 8080) as web:
        for server in (closed := [web, *servers]):
            socket.create_connection(tuple(server.split(":"))).close()
        job = finished(client, client.jobs.submit(script, arguments=[web, *closed], **spread))
    assert nodes_of(job) == ["local", "second"]
    assert results(client, job) == [["refused"] * 5 + ["hello", 3]] * 2
    assert len(log_of(client, job, 1).splitlines()) == 1


def test_workers_that_are_no_gang_each_have_a_loopback_of_their_own(client, spread, tmp_path):
    code = "import json, os, socket; socket.create_server(('', 6006)); socket.socket(type=socket.SOCK_DGRAM)\n"
    (script := tmp_path / "copy.py").write_text(f"{code}print('result', json.dumps(os.environ.get('RANK')))")
    job = finished(client, client.jobs.submit(script, variables={"MODELYARD_GANG": "off"}, **spread))
    assert (nodes_of(job), results(client, job)) == (["local", "second"], [None, None])
