"""Bounding the work of planning a query, from its syntax alone.

Polars copies a step, an alias or an argument wherever it is used, and types every part of the result anew at each
level. A short query can so take it hours. The factors here are upper bounds on its copying.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from modelyard_training.components.data._sql.parsing import Mistake, start_of

_MOST_EFFORT = 150_000
_DEEPEST = 150
_COLUMNS_PER_PART = 10
_COPIES = 6
_COPY_NOTHING = frozenset("abs avg ceil coalesce concat count exp floor ln lower max min round sqrt sum upper".split())  # noqa: SIM905


class _Size(NamedTuple):
    """`parts` counts the expanded tree's nodes, and `effort` sums that over all its subtrees."""

    parts: int
    effort: int


def check_effort(tree: exp.Expr, widths: Mapping[str, int]) -> None:
    """`widths` has each input's number of columns. Raises Mistake."""
    tables = {name: _Size(*[1 + width // _COLUMNS_PER_PART] * 2) for name, width in widths.items()}
    _Measurer(tables).size(tree, {}, 0)


class _Measurer:
    def __init__(self, tables: dict[str, _Size]) -> None:
        self._tables = tables

    def size(self, node: exp.Expr, aliases: dict[str, _Size], depth: int) -> _Size:
        """`aliases` are those of the nearest SELECT, so far."""
        if depth > _DEEPEST:
            raise Mistake("This is nested too deeply. Divide it between two SQL steps.", start_of(node))
        if isinstance(node, exp.Select):
            aliases = dict(aliases)
        # What is referred to comes before what refers to it.
        children = sorted(
            node.iter_expressions(), key=lambda c: (not isinstance(c, exp.With), c.arg_key != "expressions")
        )
        sizes = [(self.size(child, aliases, depth + 1), _copies(node, child)) for child in children]
        if isinstance(node, exp.Table | exp.Column):
            known = self._tables if isinstance(node, exp.Table) else aliases
            sizes = [(known.get(node.name.lower(), _Size(0, 0)), 1), *(sizes if isinstance(node, exp.Table) else ())]
        parts = 1 + sum(size.parts * copies for size, copies in sizes)
        size = _Size(parts, parts * _levels(node) + sum(size.effort * copies for size, copies in sizes))
        if size.effort > _MOST_EFFORT:
            raise Mistake("This is too intricate to plan. Divide it between two SQL steps.", start_of(node))
        if isinstance(node, exp.CTE | exp.Alias):
            known = self._tables if isinstance(node, exp.CTE) else aliases
            earlier = known.get(node.alias.lower(), size)
            known[node.alias.lower()] = _Size(max(size.parts, earlier.parts), max(size.effort, earlier.effort))
        return size


def _copies(node: exp.Expr, child: exp.Expr) -> int:
    if isinstance(node, exp.Select) and isinstance(child, exp.From | exp.Join):
        # Each subquery in an expression may read the rows so far a second time.
        parts = (part for part in node.iter_expressions() if not isinstance(part, exp.From | exp.With))
        inner = sum(isinstance(each, exp.Select) for part in parts for each in part.walk(prune=_ends_an_expression))
        return int(2**inner)
    if isinstance(node, exp.Case | exp.In) and child.arg_key == "this":
        return len(node.args.get("ifs") or ()) + sum(not isinstance(each, exp.Literal) for each in node.expressions) + 2
    if isinstance(node, exp.Anonymous):
        return 1 if node.name.lower() in _COPY_NOTHING else _COPIES
    return 3 if isinstance(node, exp.Between | exp.Window | exp.Filter | exp.Extract | exp.Like | exp.ILike) else 1


def _ends_an_expression(node: exp.Expr) -> bool:
    return isinstance(node, exp.Select) or (isinstance(node.parent, exp.Join) and node.arg_key == "this")


def _levels(node: exp.Expr) -> int:
    """A list of branches or alternatives becomes a chain."""
    if isinstance(node, exp.Case):
        return 1 + len(node.args["ifs"]) // 8
    return 1 + (sum(not isinstance(each, exp.Literal) for each in node.expressions) if isinstance(node, exp.In) else 0)
