from modelyard.cluster.models import State, Workload


def prepare(world):
    world.queries["GET /workloads/{workload_id}/logs/search"] = {"query": "loss"}
    ended = Workload.objects.create(
        project=world.project, owner=world.owner.user, team=world.team, kind="job", millicpus=1, state=State.SUCCEEDED
    )
    world.ids_for["DELETE /workloads/{workload_id}/logs"] = {"workload_id": ended.pk}
