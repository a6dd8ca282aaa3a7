"""What tells a worker its place in its gang, and its libraries how to reach the others. Free of Django."""

from collections.abc import Iterable

from modelyard.cluster.agent.variables import proxy_variables


def of_place(rank: int, size: int, local_rank: int, local_size: int, *, has_gpus: bool) -> dict[str, str]:
    """A worker sees only its own GPUs, so as far as they go it is alone on its node: `cuda:LOCAL_RANK` is its card."""
    local_rank, local_size = (0, 1) if has_gpus else (local_rank, local_size)
    numbers = {"RANK": rank, "WORLD_SIZE": size, "LOCAL_RANK": local_rank, "LOCAL_WORLD_SIZE": local_size}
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
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": interface,
        "no_proxy": direct,
        "NO_PROXY": direct,
    }
