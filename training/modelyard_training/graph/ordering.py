"""Putting nodes, or layers, after those that feed them."""

import heapq
from collections.abc import Collection, Mapping


def in_order(sources: Mapping[str, Collection[str]]) -> tuple[list[str], list[str]]:
    """The ids that can run, in order, and one cycle among the rest. Ties keep the order of `sources`."""
    ids = list(sources)
    waiting = {id: {source for source in sources[id] if source in sources} for id in ids}
    followers: dict[str, list[int]] = {id: [] for id in ids}
    for position, id in enumerate(ids):
        for source in waiting[id]:
            followers[source].append(position)

    ready = [position for position, id in enumerate(ids) if not waiting[id]]
    order = []
    while ready:
        id = ids[heapq.heappop(ready)]
        order.append(id)
        for position in followers[id]:
            waiting[ids[position]].remove(id)
            if not waiting[ids[position]]:
                heapq.heappush(ready, position)
    if len(order) == len(ids):
        return order, []

    # Whatever is left waits for something else that is left, so walking upstream must come round.
    path = [next(id for id in ids if waiting[id])]
    while (source := min(waiting[path[-1]])) not in path:
        path.append(source)
    return order, path[path.index(source) :][::-1]
