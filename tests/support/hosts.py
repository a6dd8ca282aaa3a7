"""Where a site for users' journeys runs: on loopback, or on machines of its own that are network namespaces.

`run_apart` starts pytest in a namespace with no link to anything, and sets `APART`. The tests and their
browser are then one machine, and each site gets two more, joined to it by a bridge.
"""

import contextlib
import functools
import itertools
import os
import subprocess
import sys

import psutil
import psycopg

from tests.support.requirements import require_program, require_root
from tests.support.servers import Postgres, Redis
from tests.support.site import Site, clean_environment, command
from tests.support.waiting import eventually

APART = "MODELYARD_TEST_APART"
NOTEBOOK_PORTS = "9100-9119"

_NETWORK = "10.213.0"
_numbers = itertools.count(2)


def are_apart():
    return APART in os.environ


def run_apart(root, *suites):
    """None of their tests may fail or skip."""
    require_root("to make network namespaces")
    for program in ("initdb", "ip", "nsenter", "redis-server"):
        require_program(program)
    result = subprocess.run(
        [require_program("unshare"), "--net", sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *suites],
        cwd=root,
        env=os.environ | {APART: "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout


def own_address():
    """Where a site's machines reach the servers that a test starts."""
    return _bridge() if are_apart() else "127.0.0.1"


def site_for_users(folder, *, variables=None, gpus=0, fresh=False):
    """`node_dir` is the folder of the one node that takes work."""
    if are_apart():
        return _site_on_two_machines(folder, variables or {}, gpus)
    site = Site(folder, variables=variables, arguments=[f"--simulate-gpus={gpus}"], fresh=fresh)
    site.node_dir = site.data_dir
    return site


class Machine:
    """A network namespace, which lasts until this process lets go of it or dies."""

    def __enter__(self):
        _bridge()
        number = next(_numbers)
        self.address = f"{_NETWORK}.{number}"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen([require_program("unshare"), "--net", "sh", "-c", "echo; exec cat"], **pipes)
        assert self._holder.stdout.readline()
        self.prefix = [require_program("nsenter"), f"--net=/proc/{self._holder.pid}/ns/net"]
        _ip(f"link add name to{number} up master users type veth peer name eth0 netns {self._holder.pid}")
        for order in ("link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up"):
            _ip(order, self.prefix)
        return self

    def __exit__(self, *exception):
        self._holder.communicate()


@functools.cache
def _bridge():
    assert list(psutil.net_if_stats()) == ["lo"], f"{APART} is for a network namespace with no other link."
    for order in ("link set lo up", "link add name users up type bridge", f"address add {_NETWORK}.1/24 dev users"):
        _ip(order)
    return f"{_NETWORK}.1"


def _ip(order, prefix=()):
    subprocess.run([*prefix, require_program("ip"), *order.split()], check=True)


@contextlib.contextmanager
def site_on_two_nodes(folder, variables, *, gpus=0, own_gpus=0, admin_token=None):
    """The nodes are "local", which is the site's own, and "second". `site.worker` is the process of the second."""
    with (
        Machine() as first,
        Machine() as second,
        Postgres(migrated=True, machine=first) as database,
        Redis(machine=first) as broker,
    ):
        variables = variables | {"MODELYARD_DATABASE_URL": database.url, "MODELYARD_BROKER_URL": broker.url}
        ports = {"MODELYARD_NOTEBOOK_PORTS": NOTEBOOK_PORTS}
        options = {"variables": variables | ports, "arguments": [f"--simulate-gpus={own_gpus}"], "machine": first}
        with Site(folder / "first", admin_token, **options) as site:
            site.node_dir = folder / "second" / "nodes" / "second"
            site.database_url, site.broker_url = database.url, broker.url
            with _worker(site, second, variables, gpus) as site.worker:
                yield site


@contextlib.contextmanager
def _site_on_two_machines(folder, variables, gpus):
    with (
        site_on_two_nodes(folder, variables, gpus=gpus) as site,
        psycopg.connect(site.database_url, autocommit=True) as sql,
    ):
        # The site has no admin yet, who could do this through the API.
        cordon = "UPDATE cluster_node SET cordoned = true WHERE name = 'local'"
        eventually(lambda: sql.execute(cordon).rowcount)
        yield site
        used = "SELECT DISTINCT node.name FROM cluster_attempt JOIN cluster_node node ON node.id = node_id"
        assert sql.execute(used).fetchall() in ([], [("second",)])


@contextlib.contextmanager
def _worker(site, machine, variables, gpus):
    variables = variables | {
        "MODELYARD_SECRET_KEY": (site.data_dir / "secret_key").read_text(),
        "MODELYARD_FILES_DIR": str(site.data_dir / "files"),
    }
    flags = [f"--web-url={site.url}", "--name=second", f"--simulate-gpus={gpus}"]
    flags.append(f"--data-dir={site.node_dir.parents[1]}")
    log = site.data_dir.with_name("second.log")
    with log.open("w") as output:
        options = {"env": clean_environment(**variables), "stdout": output, "stderr": output}
        worker = subprocess.Popen([*machine.prefix, *command(), "worker", *flags], **options)
    try:
        eventually(lambda: "Ctrl-C" in log.read_text() or worker.poll() is not None, what="the second node")
        assert worker.poll() is None, log.read_text()
        yield worker
    finally:
        worker.terminate()
        try:
            worker.wait(60)
        finally:
            worker.kill()
            print(log.read_text())
    assert "Traceback" not in log.read_text()
