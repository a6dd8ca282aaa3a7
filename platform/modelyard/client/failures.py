"""Why a workload failed."""

from modelyard.client.resource import Result

_TITLES = {
    "out_of_memory": "out of memory",
    "time_limit": "time limit",
    "lost_node": "lost node",
    "hang": "hang",
    "lost_peer": "lost another worker",
    "environment": "environment",
}


class Failure(Result):
    kind: str
    """exit, out_of_memory, time_limit, lost_node, signal, hang, lost_peer, environment or other."""

    exit_code: int | None
    signal: str | None
    last_lines: list[str]
    attempt: int
    rank: int
    node: str

    def __str__(self) -> str:
        ending = (
            f"signal {self.signal}" if self.signal else self.exit_code is not None and f"exit code {self.exit_code}"
        )
        return ", ".join(part for part in (_TITLES.get(self.kind), ending) if part) or self.kind
