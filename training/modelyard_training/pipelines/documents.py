"""A pipeline as a file that can go to another project or site: its stored form, with names for the ids in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from modelyard.connections.models import Connection
from modelyard.core.errors import Invalid
from modelyard.core.schemas import Name
from modelyard.datasets.models import Dataset
from modelyard.tables.wording import quote
from modelyard_training.graph.format import Graph, Node
from modelyard_training.graph.layout import arranged
from modelyard_training.graph.registry import components
from modelyard_training.pipelines.models import Pipeline

SourceKind = Literal["dataset", "connection"]

_SOURCES: dict[SourceKind, type[Dataset | Connection]] = {"dataset": Dataset, "connection": Connection}
_FORMAT = Graph().format
_UNNAMED = "Imported pipeline"
_MOST_ERRORS_SHOWN = 5


class PipelineFile(Graph):
    name: str = ""
    names: dict[str, str] = Field(default={}, description="The name of each dataset and connection, by its id.")


class ImportedSource(BaseModel):
    """A dataset or a connection whose id in the file is not one of this project's."""

    kind: SourceKind
    name: str
    found: bool = Field(description="The project has one of this name, which the pipeline now uses.")


@dataclass(frozen=True)
class Imported:
    name: str
    graph: Graph
    sources: list[ImportedSource]


def export(pipeline: Pipeline) -> PipelineFile:
    file = PipelineFile.model_validate(pipeline.graph | {"name": pipeline.name})
    for kind, model in _SOURCES.items():
        ids = {node.params[param] for node, param in _uses(file, kind)}
        file.names |= dict(model.objects.filter(project=pipeline.project_id, pk__in=ids).values_list("pk", "name"))
    return file


def read(content: Any, project_id: str) -> Imported:
    """Takes an exported file, a bare graph, or a pipeline as the API gives it."""
    if isinstance(content, dict) and isinstance(content.get("graph"), dict):
        content = content["graph"] | {"name": content.get("name", "")}
    file = _parse(content)
    sources = [source for kind in _SOURCES for source in _relink(file, kind, project_id)]
    graph = Graph(**{field: getattr(file, field) for field in Graph.model_fields})
    graph.arguments = {}
    if not any("position" in node.model_fields_set for node in graph.nodes):
        graph = arranged(graph)
    return Imported(_usable_name(file.name), graph, sources)


def _parse(content: Any) -> PipelineFile:
    if not isinstance(content, dict) or "nodes" not in content:
        raise Invalid('This is JSON, but not a pipeline: it has no "nodes". Import a file that "Export as JSON" wrote.')
    if isinstance(version := content.get("format"), int) and version > _FORMAT:
        raise Invalid(f"This pipeline has format {version}, and this site reads up to {_FORMAT}. Upgrade Modelyard.")
    try:
        return PipelineFile.model_validate(content)
    except ValidationError as error:
        faults = [
            f"{_place(content, fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()[:_MOST_ERRORS_SHOWN]
        ]
        raise Invalid("\n".join(["This pipeline is malformed, so nothing was imported.", *faults])) from None


def _place(content: dict[str, Any], location: tuple[int | str, ...]) -> str:
    match location:
        case ("nodes" | "edges" | "notes" | "parameters" as part, int(index), *inner):
            item = content[part][index]
            id = item.get("id") if isinstance(item, dict) else None
            what = f"{part[:-1].capitalize()} {index + 1}" + (f" ({quote(id, 30)})" if isinstance(id, str) else "")
            return f"{what}, {'.'.join(map(str, inner))}" if inner else what
    return ".".join(map(str, location))


def _uses(graph: Graph, kind: SourceKind) -> Iterator[tuple[Node, str]]:
    """Each parameter that names a source, also in a node whose other parameters are wrong."""
    for node in graph.nodes:
        if component := components().get(node.component):
            for spec in component.spec.params:
                if spec.kind == kind and isinstance(value := node.params.get(spec.name), str) and value:
                    yield node, spec.name


def _relink(file: PipelineFile, kind: SourceKind, project_id: str) -> list[ImportedSource]:
    """An id from elsewhere gives way to that of the one source with its name. Failing that, it gives way to the name
    itself, which the node's problem then quotes and a later import can still match."""
    uses = list(_uses(file, kind))
    rows = _SOURCES[kind].objects.filter(project=project_id)
    own = set(rows.filter(pk__in={node.params[param] for node, param in uses}).values_list("pk", flat=True))
    matches: dict[str, list[str]] = {}
    for node, param in uses:
        if (value := node.params[param]) not in own:
            name = (file.names.get(value) or value)[:200]
            if name not in matches:
                matches[name] = list(rows.filter(name=name).values_list("pk", flat=True)[:2])
            node.params[param] = matches[name][0] if len(matches[name]) == 1 else name
    return [ImportedSource(kind=kind, name=name, found=len(ids) == 1) for name, ids in matches.items()]


def _usable_name(name: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(" ".join(name.split())[:100])
    except ValidationError:
        return _UNNAMED
