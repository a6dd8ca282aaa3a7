"""Logs to the tracking store from any Python: in a workload it needs only the standard library."""

from modelyard.tracker.run import Run, current_run, start_run

__all__ = ["Run", "current_run", "start_run"]
