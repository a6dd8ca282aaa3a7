"""Release 0.1 kept a log as rows of text, and gave their ids to readers as cursors."""

import importlib
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from modelyard.cluster.log import segments
from modelyard.cluster.models import Attempt, LogChunk, Outcome
from tests.support.logs import whole_log

pytestmark = pytest.mark.database

migration = importlib.import_module("modelyard.cluster.migrations.0009_logs_and_failures")


def test_a_released_log_opens_whole_goes_on_and_honours_its_cursors(running, owner):
    (workload, log), (other, _) = running(), running()
    texts, ids = ["épo", "ch 1\nepoch 2\n", "", "epoch"], []
    for text in texts:
        unmeasured = {"start": 0, "end": 0, "breaks_before": 0, "breaks_after": 0, "is_cursor": True}
        ids.append(LogChunk.objects.create(workload=workload, text=text, **unmeasured).pk)
        LogChunk.objects.create(workload=other, text="other\n", **unmeasured)
    migration.measure_chunks(apps, SimpleNamespace(connection=connection))
    log.append((later := " 3\n" + "more\n" * 2000).encode())
    segments.seal(workload)

    path = f"/workloads/{workload.pk}/logs"
    assert (whole_log(workload), whole_log(other)) == ("".join(texts) + later, "other\n" * 4)
    for seen, id in enumerate(ids, 1):
        assert owner.get(f"{path}?after={id}")["text"] == "".join(texts[seen:]) + later
    assert [match["line"] for match in owner.get(f"{path}/search?query=poch")["matches"]] == [1, 2, 3]
    assert [line["text"] for line in owner.get(f"{path}/lines?first=2&count=2")["lines"]] == ["epoch 2", "epoch 3"]


def test_a_released_failure_gets_the_kind_that_its_reason_names(running):
    running()
    for outcome, reason, kind in [
        (Outcome.FAILED, "Out of memory: it used 2 MB, and its limit is 1 MB. Ask for more.", "out_of_memory"),
        (Outcome.CRASHED, "The process was killed by signal 9 (Killed).", "signal"),
        (Outcome.LOST, 'The node "first" stopped answering.', "lost_node"),
        (Outcome.CANCELLED, "Cancelled by olive.", ""),
    ]:
        Attempt.objects.update(outcome=outcome, reason=reason, failure="")
        migration.name_failures(apps, None)
        assert Attempt.objects.get().failure == kind
