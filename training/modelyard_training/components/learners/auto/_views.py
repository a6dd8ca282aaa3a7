"""Views: the ways of turning the table into features that Auto tries, each a chain of ordinary nodes."""

from collections.abc import Sequence
from typing import Literal

from modelyard.bundle import Task
from modelyard.tables import Column
from modelyard_training.components.guards.identifiers import named_identifier
from modelyard_training.components.learners.auto._nodes import Call
from modelyard_training.graph.rows import Rows

View = Literal["plain", "without text", "whole numbers one-hot", "target encoding"]
Views = dict[View, list[Call]]

_TERMS = 20_000
_FEW_VALUES = range(3, 61)
_MOST_INDICATORS = 400
_MANY_CATEGORIES = 32
_PARTS = ("year", "month", "day", "weekday", "hour")


def views_of(table: Rows, columns: Sequence[Column], target: Column, task: Task) -> Views:
    """Views begin alike as far as they can, so that they share the work of those nodes."""
    plain = [column for column in columns if column.name not in table.blocks]
    texts = [column.name for column in plain if column.type == "text"]
    used = {target.name, *(column.name for column in columns)}
    unused = [column.name for column in table.columns if column.name not in used]

    def prepare(*also_unused: str) -> Call:
        return Call("prepare", {"target": target.name, "task": task, "exclude": [*unused, *also_unused]})

    names = {column.name for column in table.columns}
    moments = [column for column in plain if column.type in ("date", "datetime")]
    moments = [column for column in moments if names.isdisjoint(f"{column.name}_{part}" for part in _PARTS)]
    dates = [Call("date_parts", {"columns": [column.name for column in moments]})] if moments else []
    shared = [*dates, *(Call("tfidf", {"column": name, "max_terms": max(_TERMS // len(texts), 2)}) for name in texts)]

    views: Views = {"plain": [*shared, prepare()]}
    if texts and len(texts) < len(columns):
        views["without text"] = [*dates, prepare(*texts)]
    few = {column.name: column.distinct for column in plain if column.type == "integer"}
    few = {name: distinct for name, distinct in few.items() if distinct in _FEW_VALUES}
    for column in moments:
        few |= {f"{column.name}_month": 12, f"{column.name}_weekday": 7}
        few |= {f"{column.name}_hour": 24} if column.type == "datetime" else {}
    if 0 < sum(few.values()) <= _MOST_INDICATORS:
        views["whole numbers one-hot"] = [*shared, Call("one_hot", {"columns": list(few)}), prepare()]
    keys = [column for column in plain if column.type == "category" or named_identifier(column)]
    if many := [column.name for column in keys if column.distinct >= _MANY_CATEGORIES]:
        encode = Call("target_encode", {"columns": many, "target": target.name, "task": task})
        views["target encoding"] = [*shared, encode, prepare()]
    return views
