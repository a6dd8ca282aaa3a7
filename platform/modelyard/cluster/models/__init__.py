from modelyard.cluster.models.checkpoints import Checkpoint
from modelyard.cluster.models.doorbell import Doorbell
from modelyard.cluster.models.ledger import LedgerEntry
from modelyard.cluster.models.logs import LogChunk, LogExtent, LogSegment
from modelyard.cluster.models.nodes import SIMULATED_MODEL, Gpu, Node
from modelyard.cluster.models.quotas import GpuQuota, TeamLimits
from modelyard.cluster.models.workloads import ACTIVE, WHOLE, Attempt, FailureKind, Outcome, State, Workload

__all__ = [
    "ACTIVE",
    "SIMULATED_MODEL",
    "WHOLE",
    "Attempt",
    "Checkpoint",
    "Doorbell",
    "FailureKind",
    "Gpu",
    "GpuQuota",
    "LedgerEntry",
    "LogChunk",
    "LogExtent",
    "LogSegment",
    "Node",
    "Outcome",
    "State",
    "TeamLimits",
    "Workload",
]
