"""Saving the pipelines that a run's Auto nodes chose."""

from modelyard_training.graph import Graph
from modelyard_training.graph.inlining import inlined
from modelyard_training.pipelines import services as pipelines
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs.keeping import Finished, Record

_ENDING = " (chosen by Auto)"


def keep_pipelines(finished: Finished) -> Record:
    """One pipeline for the run. A run from the cache finds the one that an earlier run left, if it is unedited."""
    run, made = finished.run, finished.results.pipelines
    graph = inlined(Graph.model_validate(run.graph), made).model_copy(update={"arguments": {}})

    def record() -> None:
        if not made or run.trial:
            return
        workload = run.workload
        name = (run.pipeline.name if run.pipeline else workload.name)[: 100 - len(_ENDING)] + _ENDING
        namesakes = Pipeline.objects.filter(project=workload.project, name=name)
        stored = graph.model_dump(mode="json")
        pipeline = next((one for one in namesakes if one.graph == stored), None)
        pipeline = pipeline or pipelines.create(workload.project, name, graph, workload.owner)
        for one in made:
            one.pipeline_id = pipeline.pk

    return record
