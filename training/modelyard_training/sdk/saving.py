"""Storing a pipeline that was written in Python, so that it opens on the canvas."""

from collections.abc import Mapping
from typing import Any

from modelyard.client import Client
from modelyard.client.pipelines import SavedPipeline
from modelyard.tables.wording import quote
from modelyard_training.graph import Graph
from modelyard_training.graph.essence import essence
from modelyard_training.graph.registry import components
from modelyard_training.sdk.local import PipelineError
from modelyard_training.sdk.sources import LocalData, Site


def with_ids(graph: Graph, site: Site, local: Mapping[str, LocalData]) -> Graph:
    """Code names datasets, models and connections, but a stored graph holds their ids, which outlast a renaming."""
    client, graph = site.client, graph.model_copy(deep=True)
    uploaded = {
        name: client.datasets.upload(data.content, name, if_changed=True, **data.options).dataset_id
        for name, data in local.items()
    }
    finders: dict[str, Any] = {
        "dataset": lambda name: uploaded.get(name) or site.dataset(name, None).dataset_id,
        "model": lambda name: client.models.get(name).id,
        "connection": lambda name: client.connections.get(name).id,
    }
    for node in graph.nodes:
        for spec in components()[node.component].spec.params:
            if spec.kind in finders and (name := node.params.get(spec.name)):
                node.params[spec.name] = finders[spec.kind](name)
    return graph


def save(client: Client, name: str, graph: Graph, last: SavedPipeline | None, *, replace: bool) -> SavedPipeline:
    """`last` is what this program saved before."""
    mine = last if last and last.name == name else None
    present = client.pipelines.get(mine.id) if mine else client.pipelines.named(name)
    if present is None:
        return client.pipelines.create(name, graph.model_dump(mode="json"))
    stored = Graph.model_validate(present.graph)
    if essence(stored) == essence(graph):
        return present
    if not replace and not (mine and essence(stored) == essence(Graph.model_validate(mine.graph))):
        how = "was edited on the site after you saved it" if mine else "exists already, and differs from this one"
        raise PipelineError(f"The pipeline {quote(name)} {how}. Pass replace=True, or choose another name.")
    return client.pipelines.update(present, _drawn_like(graph, stored).model_dump(mode="json"))


def _drawn_like(graph: Graph, stored: Graph) -> Graph:
    """Notes stay, and so do the cards' places, unless new cards need room."""
    places = {node.id: node.position for node in stored.nodes}
    nodes = graph.nodes
    if all(node.id in places for node in nodes):
        nodes = [node.model_copy(update={"position": places[node.id]}) for node in nodes]
    return graph.model_copy(update={"nodes": nodes, "notes": stored.notes})
