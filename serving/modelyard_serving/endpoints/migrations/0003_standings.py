from typing import Any

from django.db import migrations

ACTIVE = ("queued", "starting", "running")


def store_what_was_derived(apps: Any, schema_editor: Any) -> None:
    """An endpoint's state used to be read off its newest replica."""
    replicas = apps.get_model("endpoints", "Replica").objects
    for endpoint in apps.get_model("endpoints", "Endpoint").objects.all():
        history = list(replicas.filter(endpoint=endpoint).select_related("workload").order_by("-workload__created_at"))
        live = [each for each in history if each.workload.state in ACTIVE and not each.workload.cancel_requested]
        newest = history[0].workload if history else None
        if newest is None or (newest.cancel_requested and not live):
            endpoint.stopped = (newest and newest.reason) or "Stopped."
        elif history[0] not in live:
            endpoint.failure = newest.reason or "Its replica ended."
        has_served = [each for each in history if each.workload.started_at]
        serving = next((each for each in has_served if each in live), None)
        endpoint.serving_id = serving and serving.version_id
        earlier = (each.version_id for each in has_served)
        endpoint.previous_id = next(
            (id for id in earlier if id not in (endpoint.serving_id, endpoint.version_id)), None
        )
        endpoint.owner_id = newest and newest.owner_id
        endpoint.save()
    replicas.exclude(workload__state__in=ACTIVE).update(settled=True)
    replicas.filter(endpoint=None).update(settled=True)
    replicas.filter(workload__cancel_requested=True).update(draining=True)
    workloads = apps.get_model("cluster", "Workload").objects
    workloads.filter(kind="replica", state__in=ACTIVE, started_at__isnull=False).update(waiver="replacement")


class Migration(migrations.Migration):
    dependencies = [("endpoints", "0002_rollouts"), ("cluster", "0008_waivers")]
    operations = [migrations.RunPython(store_what_was_derived, migrations.RunPython.noop)]
