"""The one Celery task. A message is only a nudge: the database says whether there is anything to launch."""

from celery import shared_task

from modelyard.cluster.agent.agent import Agent


def queue_of(node_id: str) -> str:
    return f"node-{node_id}"


@shared_task(name="modelyard.launch")
def launch(attempt_id: str) -> None:
    Agent.current().launch(attempt_id)


def nudge(attempt_id: str, node_id: str) -> None:
    launch.apply_async((attempt_id,), queue=queue_of(node_id))
