"""Places on the canvas for a graph that was written rather than drawn."""

from statistics import fmean

from modelyard_training.graph.format import Graph, Position
from modelyard_training.graph.ordering import in_order

_COLUMN_PITCH = 256
_ROW_PITCH = 112


def arranged(graph: Graph) -> Graph:
    """A copy in rows, top to bottom. A wire that passes a row keeps a lane there, so that no card hides it."""
    sources: dict[str, list[str]] = {node.id: [] for node in graph.nodes}
    for edge in graph.edges:
        if edge.source in sources and edge.target in sources:
            sources[edge.target].append(edge.source)
    depths: dict[str, int] = {}
    for id in dict.fromkeys([*in_order(sources)[0], *sources]):
        depths[id] = 1 + max((depths.get(source, -1) for source in sources[id]), default=-1)

    for id in list(sources):
        for place, source in enumerate(sources[id]):
            above = source
            for depth in range(depths[source] + 1, depths[id]):
                lane = f"{source} {depth}"
                sources[lane], depths[lane], above = [above], depth, lane
            sources[id][place] = above

    columns: dict[str, float] = {}
    for depth in range(max(depths.values(), default=-1) + 1):
        row = [id for id in sources if depths[id] == depth]
        row.sort(key=lambda id: fmean([columns.get(source, 0) for source in sources[id]] or [0]))
        columns |= {id: place - (len(row) - 1) / 2 for place, id in enumerate(row)}
    left = min(columns.values(), default=0)
    copy = graph.model_copy(deep=True)
    for node in copy.nodes:
        node.position = Position(x=(columns[node.id] - left) * _COLUMN_PITCH, y=depths[node.id] * _ROW_PITCH)
    return copy
