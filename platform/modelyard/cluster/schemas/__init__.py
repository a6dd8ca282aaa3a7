"""The cluster's request and response bodies. Those that other apps build on are named here."""

from modelyard.cluster.schemas.hardware import HardwareIn, HardwareOut
from modelyard.cluster.schemas.workloads import WorkloadOut

__all__ = ["HardwareIn", "HardwareOut", "WorkloadOut"]
