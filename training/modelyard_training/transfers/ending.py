"""When a run ends: its kept rows go, and one that did not succeed says what it wrote all the same."""

from modelyard.cluster.models import State, Workload
from modelyard.connections.models import WriteBack
from modelyard.storage import files
from modelyard.tables.wording import count, quote
from modelyard_training.runs.models import NodeProgress, Run
from modelyard_training.transfers.nodes import holder

_WRITERS = ("write_connection", "write_dataset")


def settle(workload: Workload) -> None:
    run = Run.objects.filter(workload=workload).only("graph").first()
    components = {node["id"]: node["component"] for node in run.graph["nodes"]} if run else {}
    for node, component in components.items():
        if component in ("read_connection", "write_dataset"):
            files.release(holder(workload.pk, node))
    writers = [node for node, component in components.items() if component in _WRITERS]
    if workload.state == State.SUCCEEDED or not writers:
        return
    writes = list(WriteBack.objects.filter(workload=workload).order_by("created_at"))
    # Its step had only prepared the rows.
    prepared = NodeProgress.objects.filter(attempt__workload=workload, node__in=writers, state="succeeded")
    prepared.exclude(node__in=[write.node for write in writes if write.written]).delete()
    workload.reason = " ".join(filter(None, [workload.reason, *map(_what_became_of, writes)]))


def _what_became_of(write: WriteBack) -> str:
    if write.written:
        return f"It had already written {count(write.rows, 'row')} to {quote(write.destination)}, and they stay."
    if write.receipt:
        return f"It is not known whether the commit to {quote(write.destination)} went through."
    return ""
