"""A gang on two nodes whose workers run apart, so that nothing listens. `tests/e2e/gangs` has those that are joined."""

import socket

import pytest

from modelyard.cluster.agent.gang import hydra, network, variables
from modelyard.sandbox import fence
from tests.support.gangs import two_agents

__all__ = ["two_agents"]

pytestmark = pytest.mark.django_db(transaction=True)

PROGRAM = """
    names = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "PMI_PORT", "MODELYARD_GANG_PROBLEM")
    print(*map(os.environ.get, names), socket.if_nameindex(), os.readlink("/proc/self/ns/net"))
"""


def test_workers_run_apart_and_are_told_why_where_a_node_keeps_gangs_off_its_network(two_agents, run, settings):
    settings.GANG_NETWORK = "off"
    with two_agents() as until:
        final = until(run(PROGRAM, workers=2, gpus=1))
    problem = "keeps gangs off its network, by MODELYARD_GANG_NETWORK=off."
    assert final["state"] == "succeeded"
    assert final["log"].count("The workers run apart, and cannot reach each other. The node") == 1
    assert final["log"].count(f"{problem} [(1, 'lo')]") == 2
    assert all(f'{rank} 2 None None The node "' in final["log"] for rank in range(2))


def test_only_trusted_code_gets_a_network_that_cannot_be_confined(settings, monkeypatch):
    monkeypatch.setattr(fence.landlock, "version", lambda: 4)
    assert not network.is_confined(sandboxed=True, untrusted=False)
    with pytest.raises(network.Closed, match=r"needs Linux 6\.12 or later.*MODELYARD_GANG_NETWORK=open"):
        network.is_confined(sandboxed=True, untrusted=True)
    settings.GANG_NETWORK = "open"
    assert not network.is_confined(sandboxed=True, untrusted=True)


def test_a_closed_port_is_withheld_from_the_ranks_as_soon_as_its_server_has_gone():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        withheld = network.Withheld([port], "127.0.0.1")
    with withheld:
        withheld.renew()
        with socket.socket() as rank, pytest.raises(OSError, match="in use"):
            rank.bind(("127.0.0.1", port))
        socket.create_server(("127.0.0.1", port)).close()  # Its server can come back.


def test_the_databases_and_the_brokers_default_ports_are_closed_although_no_address_names_them():
    assert {5432, 6379, 8443, 41000} <= network.ports_in_use("https://site:8443", ["10.0.0.5:41000"])


def test_a_missing_interface_is_named(settings):
    settings.GANG_INTERFACE = "fast0"
    with pytest.raises(network.Closed, match='has no interface "fast0"'):
        network.own_address("127.0.0.1:9", [])


@pytest.mark.parametrize(
    ("port", "options"),
    [
        (0, " --pgid 0"),
        ("40000", " --pgid 0"),
        (40000, " --pgid 0; id"),
        (40000, " --launcher-exec /bin/sh"),
        (9, None),
    ],
)
def test_a_proxys_command_is_refused_unless_it_is_plain_options(port, options):
    assert hydra.proxy_arguments("10.0.0.5", 40000, " --usize -1") == [
        "--control-port",
        "10.0.0.5:40000",
        "--usize",
        "-1",
    ]
    with pytest.raises(hydra.Failed, match="not understood"):
        hydra.proxy_arguments("10.0.0.5", port, options)


@pytest.mark.parametrize(("has_gpus", "place"), [(False, ["1", "2", "1"]), (True, ["0", "1", "4"])])
def test_a_worker_with_gpus_finds_its_own_card_at_its_local_rank(has_gpus, place):
    given = variables.of_place(4, [(0, 1, 2), (3, 4)], has_gpus=has_gpus)
    assert [given[name] for name in ("RANK", "WORLD_SIZE")] == ["4", "5"]
    assert [given[name] for name in ("LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK")] == place
