"""What the node logs for a workload, with no help from its code: its TensorBoard files, and its use of hardware."""

from modelyard_training.tracking.watching.watcher import watched

__all__ = ["watched"]
