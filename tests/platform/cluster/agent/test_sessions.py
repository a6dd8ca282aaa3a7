"""What the agent does differently for a person's session."""

import socket
from pathlib import Path

import pytest

from modelyard import egress
from modelyard.cluster.services import workloads
from tests.platform.cluster.agent.kinds import KILLS

pytestmark = pytest.mark.django_db(transaction=True)

SAVES = "signal.signal(signal.SIGTERM, lambda *_: exit(print('saved'))); print('ready'); time.sleep(120)"


def test_the_memory_limit_takes_the_largest_descendant_and_the_session_only_for_its_own_size(agent, run, until):
    program = """
        def holder(mb):
            code = f"held = b'x' * {mb} * 2**20; print(flush=True); import time; time.sleep(120)"
            return subprocess.Popen([sys.executable, "-c", code], stdout=-1)
        small = holder(20)
        small.stdout.readline()
        print("large:", holder(200).wait(), "small:", small.poll())
    """
    KILLS.clear()
    small_enough = until(run(program, "Session", memory_mb=150))
    assert (small_enough["state"], small_enough["log"]) == ("succeeded", "large: -9 small: None\n")
    (kill,) = KILLS
    assert kill.used_mb > kill.limit_mb == 150
    assert 60 < kill.process_mb < kill.used_mb

    too_large = until(run('held = b"x" * 200 * 2**20; time.sleep(120)', "Session", memory_mb=150))
    assert too_large["reason"].startswith("Out of memory")
    assert len(KILLS) == 1


def test_a_session_that_is_cancelled_may_save_first(agent, run, until):
    workload = run(SAVES, "Session")
    until(workload, lambda now: "ready" in now["log"])
    workloads.cancel(workload.pk, "Enough.")
    final = until(workload)
    assert (final["state"], final["reason"], final["log"].split()[:2]) == ("cancelled", "Enough.", ["ready", "saved"])


def test_a_session_may_save_when_its_node_shuts_down(new_agent, run, until, view):
    with new_agent:
        until(workload := run(SAVES, "Session"), lambda now: "ready" in now["log"])
    assert view(workload)["log"].split()[:2] == ["ready", "saved"]


def test_a_session_has_compiled_code_that_only_its_owners_sessions_wrote(agent, run, until):
    program = "cache = Path(os.environ['CUDA_CACHE_PATH']); print(cache.exists()); cache.mkdir(exist_ok=True)"
    found = [until(run(program, kind))["log"].strip() for kind in ("UsersCode", "Session", "Session")]
    assert found == ["False", "False", "True"]


def test_switching_the_network_off_cuts_what_is_open_and_refuses_the_rest(new_agent, run, until, settings):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host = f"127.0.0.1:{server.getsockname()[1]}"
        settings.EGRESS_ALLOW = egress.parse_hosts(host)
        program = f"""
            def tunnel():
                proxy = socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].rpartition(":")[2])))
                proxy.sendall(b"CONNECT {host} HTTP/1.1\\r\\n\\r\\n")
                print(proxy.recv(1000).decode().splitlines()[0])
                return proxy
            try:
                tunnel().recv(1)
            except ConnectionResetError:
                pass
            tunnel()
        """
        with new_agent:
            workload = run(program, "Session")
            until(workload, lambda now: "Connected" in now["log"])
            Path(workload.name).with_suffix(".off").touch()
            log = until(workload)["log"]
    assert log.splitlines() == ["HTTP/1.1 200 Connected", "HTTP/1.1 403 Modelyard: It is switched off."]
