"""The earlier states of a pipeline."""

from datetime import timedelta

from modelyard.accounts.models import User
from modelyard_training.graph import Graph
from modelyard_training.pipelines import changes
from modelyard_training.pipelines.models import Pipeline, Revision

KEPT = 100
STRETCH = timedelta(minutes=5)


def record(pipeline: Pipeline, author: User | None, *, session: str = "", restored_from: int | None = None) -> None:
    """Call it in the transaction that has just written the pipeline's row, and so holds its lock.

    An editor saves after every pause in typing, so its saves within one `STRETCH` share a revision. A save never
    replaces what another editor stored, even the same user's second tab, nor the state before a node's deletion.
    """
    graph, now = Graph.model_validate(pipeline.graph), pipeline.updated_at
    started, last = now, pipeline.revisions.first()
    continues = (
        last and session and (last.session, last.author) == (session, author) and now - last.started_at < STRETCH
    )
    if last and continues and {node["id"] for node in last.graph["nodes"]} <= {node.id for node in graph.nodes}:
        started = last.started_at
        last.delete()
        last = pipeline.revisions.first()

    news = last and changes.between(Graph.model_validate(last.graph), graph, renamed=last.name != pipeline.name)
    Revision.objects.create(
        pipeline=pipeline,
        number=pipeline.revision,
        name=pipeline.name,
        graph=pipeline.graph,
        changes=news.model_dump() if news else None,
        restored_from=restored_from,
        author=author,
        session=session,
        started_at=started,
        saved_at=now,
    )
    if surplus := list(pipeline.revisions.values_list("pk", flat=True)[KEPT:]):
        Revision.objects.filter(pk__in=surplus).delete()
