"""A write as a workload. The node does it itself, since a sandbox has neither its network nor its secrets."""

from pathlib import Path

from modelyard.cluster.kinds import Errand
from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.services import attempts
from modelyard.connections.models import WriteBack
from modelyard.connections.services import writes


class DatasetWrite(Errand):
    def perform(self, attempt: Attempt, scratch: Path) -> None:
        write = WriteBack.objects.get(pk=attempt.workload_id)
        try:
            writes.perform(write, attempt.pk, scratch)
        except writes.Cancelled:
            attempts.append_log(attempt.pk, "Nothing was changed.\n")
            attempts.finish(attempt.pk, Outcome.CANCELLED)
        else:
            attempts.append_log(attempt.pk, f"Wrote {write.rows:,} rows of {write}.\n")
