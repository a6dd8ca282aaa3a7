from datetime import UTC, datetime, timedelta

from django.utils import timezone

from modelyard.cluster.models import Node, State
from modelyard.teams import services as teams

NOON, HOUR = datetime(2030, 3, 1, 12, tzinfo=UTC), timedelta(hours=1)


def test_running_work_is_listed_by_its_gpus_with_its_workers_added_up(lab, site_admin):
    a, b = lab.node("a"), lab.node("b")
    lab.hold(lab.speech, a, [], workload=lab.workload(lab.speech, "on CPUs"))
    lab.hold(lab.speech, a, [2], workload=lab.workload(lab.speech, "half", gpus=1, gpu_quarters=2), stop_by=NOON)
    wide = lab.workload(lab.vision, "wide", gpus=2, workers=2, borrowing=True, time_limit=3 * HOUR)
    for rank, (node, use) in enumerate([(b, 0.5), (a, 1)]):
        lab.hold(lab.vision, node, [0, 1], workload=wide, rank=rank, gpu_utilisation=use, running_at=NOON + rank * HOUR)
    lab.hold(lab.vision, a, [3], workload=lab.workload(lab.vision, "requeued", State.QUEUED, gpus=1), ended_at=NOON)

    def listed(query=""):
        fields = ("nodes", "gpus", "gpu_model", "gpu_utilisation", "borrowing", "ends_by", "stopping")
        items = site_admin.get(f"/usage/running{query}")["items"]
        return [(item["name"], *(item["stay"][field] for field in fields)) for item in items]

    assert listed() == [
        ("wide", ["a", "b"], 4, "A100", 0.75, True, "2030-03-01T15:00:00Z", False),
        ("half", ["a"], 0.5, "A100", None, False, "2030-03-01T12:00:00Z", True),
        ("on CPUs", ["a"], 0, "", None, False, None, False),
    ]
    assert listed("?limit=1&offset=1") == listed("?search=HAL") == listed()[1:2]
    Node.objects.filter(pk=a.pk).update(lease_expires_at=timezone.now())
    assert listed()[0][4] == 0.5


def test_a_colleague_sees_what_private_work_holds_but_cannot_find_its_name(lab, owner, person):
    lab.hold(lab.vision, lab.node("a"), [0, 1])
    teams.set_member(lab.vision, (colleague := person("carl")).user)
    (item,) = colleague.get("/usage/running")["items"]
    assert (item["name"], item["project_id"], item["owner"], item["stay"]["gpus"]) == (None, None, "olive", 2)
    assert [caller.get("/usage/running?search=secret")["count"] for caller in (colleague, owner)] == [0, 1]
