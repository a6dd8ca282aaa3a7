from modelyard.cluster.models.checkpoints import Checkpoint
from modelyard.cluster.models.doorbell import Doorbell
from modelyard.cluster.models.ledger import LedgerEntry
from modelyard.cluster.models.logs import ALL_RANKS, Extent, LogChunk, LogExtent, LogSegment, WorkerLogExtent
from modelyard.cluster.models.nodes import SIMULATED_MODEL, Gpu, Node
from modelyard.cluster.models.quotas import GpuQuota, TeamLimits
from modelyard.cluster.models.workloads import ACTIVE, WHOLE, Attempt, FailureKind, Outcome, Stall, State, Workload

__all__ = [
    "ACTIVE",
    "ALL_RANKS",
    "SIMULATED_MODEL",
    "WHOLE",
    "Attempt",
    "Checkpoint",
    "Doorbell",
    "Extent",
    "FailureKind",
    "Gpu",
    "GpuQuota",
    "LedgerEntry",
    "LogChunk",
    "LogExtent",
    "LogSegment",
    "Node",
    "Outcome",
    "Stall",
    "State",
    "TeamLimits",
    "WorkerLogExtent",
    "Workload",
]
