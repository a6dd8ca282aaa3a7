from modelyard.cluster.models.checkpoints import Checkpoint
from modelyard.cluster.models.doorbell import Doorbell
from modelyard.cluster.models.ledger import LedgerEntry
from modelyard.cluster.models.nodes import SIMULATED_MODEL, Gpu, Node
from modelyard.cluster.models.quotas import GpuQuota, TeamLimits
from modelyard.cluster.models.workloads import ACTIVE, WHOLE, Attempt, LogChunk, Outcome, State, Workload

__all__ = [
    "ACTIVE",
    "SIMULATED_MODEL",
    "WHOLE",
    "Attempt",
    "Checkpoint",
    "Doorbell",
    "Gpu",
    "GpuQuota",
    "LedgerEntry",
    "LogChunk",
    "Node",
    "Outcome",
    "State",
    "TeamLimits",
    "Workload",
]
