"""What tells a worker its place in its gang, and its libraries how to reach the others. Free of Django."""

from collections.abc import Iterable, Sequence

from modelyard.cluster.agent.variables import proxy_variables


def of_place(rank: int, nodes: Sequence[Sequence[int]], *, has_gpus: bool) -> dict[str, str]:
    """`nodes` has the ranks of each.

    A worker sees only its own GPUs, so with any it counts as a node of its own, and `cuda:LOCAL_RANK` is its card.
    """
    nodes = [[each] for ranks in nodes for each in ranks] if has_gpus else nodes
    node, ranks = next((number, ranks) for number, ranks in enumerate(nodes) if rank in ranks)
    numbers = {"RANK": rank, "WORLD_SIZE": sum(map(len, nodes)), "GROUP_RANK": node, "NODE_RANK": node}
    numbers |= {"LOCAL_RANK": ranks.index(rank), "LOCAL_WORLD_SIZE": len(ranks)}
    return {name: str(number) for name, number in numbers.items()}


def of_network(master: str, master_port: int, interface: str, addresses: Iterable[str]) -> dict[str, str]:
    direct = ",".join(dict.fromkeys([*proxy_variables(0)["no_proxy"].split(","), *addresses]))
    return {
        "MASTER_ADDR": master,
        "MASTER_PORT": str(master_port),
        "GLOO_SOCKET_IFNAME": interface,
        "TP_SOCKET_IFNAME": interface,
        "NCCL_SOCKET_IFNAME": f"={interface}",  # Without the sign it is a prefix.
        "MPIR_CVAR_CH4_NETMOD": "ofi",
        # Otherwise MPI_Abort ends Hydra, counts on that to kill the rank, and returns.
        "MPIR_CVAR_COREDUMP_ON_ABORT": "1",
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": interface,
        "no_proxy": direct,
        "NO_PROXY": direct,
    }
