"""Whether each device computes what the CPU does. The command is `python -m keel.selfcheck`."""

from keel.selfcheck._processes import Report, Verdict, check

__all__ = ["Report", "Verdict", "check"]
