"""A table of a model's layers, found by tracing it."""

import dataclasses
import html
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from keel._core.array import Array
from keel._core.paths import tree_map_with_path
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel._core.steps import keystr
from keel._transforms.shapes import trace_function
from keel.nn._flops import count_flops, mark_p
from keel.nn._module import Module, is_module, marked, marks_of, stored
from keel.nn._parts import modules_in, partition

_HEADINGS = ("Layer", "Class", "Output shape", "Trainable", "Fixed", "FLOPs")
_TEXT_COLUMNS = 3


class SummaryRow(NamedTuple):
    """One module. Its numbers include those of the modules inside it, and its FLOPs all its calls."""

    path: str
    class_name: str
    depth: int
    output_shape: Any
    """That of its last call; a tree of shapes for a tree of arrays; None if it is not called."""
    trainable: int
    fixed: int
    flops: int


@dataclasses.dataclass(frozen=True, repr=False)
class Summary:
    """A row for each module inside a model, outer ones first, and the totals of the model."""

    name: str
    rows: tuple[SummaryRow, ...]
    output_shape: Any
    trainable: int
    fixed: int
    flops: int

    @property
    def parameters(self) -> int:
        return self.trainable + self.fixed

    def _cells(self, indent: str) -> list[tuple[str, ...]]:
        total = SummaryRow("Total", self.name, 0, self.output_shape, self.trainable, self.fixed, self.flops)
        return [
            (indent * depth + path, name, "not called" if shape is None else str(shape), *(f"{n:,}" for n in numbers))
            for path, name, depth, shape, *numbers in (*self.rows, total)
        ]

    def __repr__(self) -> str:
        table = [_HEADINGS, *self._cells("  ")]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        head, *body, total = (
            "  ".join((cell.ljust if n < _TEXT_COLUMNS else cell.rjust)(widths[n]) for n, cell in enumerate(row))
            for row in table
        )
        rule = "─" * len(head)
        return "\n".join([head, rule, *body, *([rule] if body else []), total])

    def _repr_html_(self) -> str:
        def line(cells: tuple[str, ...], tag: str) -> str:
            sides = ["left" if n < _TEXT_COLUMNS else "right" for n in range(len(cells))]
            pairs = zip(sides, map(html.escape, cells), strict=True)
            return (
                "<tr>" + "".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in pairs) + "</tr>"
            )

        *body, total = self._cells("\N{EM SPACE}")
        rows = "".join(line(cells, "td") for cells in body)
        head, foot = line(_HEADINGS, "th"), line(total, "th")
        return f"<table><thead>{head}</thead><tbody>{rows}</tbody><tfoot>{foot}</tfoot></table>"


@dataclasses.dataclass(eq=False)
class _Observer:
    """Makes the calls of one module. It notes their shape, and marks their equations with its label."""

    label: int
    path: str
    depth: int
    shape: Any = None
    running: bool = False

    def __call__(self, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self.running:
            return method(*args, **kwargs)
        self.running = True
        mark_p.bind(label=self.label, begins=True)
        try:
            result = method(*args, **kwargs)
        except (TypeError, ValueError) as error:
            if not getattr(error, "__notes__", None):
                error.add_note(f"The layer is {self.path}.")
            raise
        finally:
            self.running = False
        mark_p.bind(label=self.label, begins=False)
        # The methods other than `__call__` that are observed return the output and then a mask or a state.
        self.shape = _shapes(result if method.__name__ == "__call__" else result[0])
        return result


def _shapes(output: Any) -> Any:
    return tree_map(lambda leaf: getattr(leaf, "shape", ()), output)


def _size(tree: Any) -> int:
    return sum(math.prod(getattr(leaf, "shape", ())) for leaf in tree_leaves(tree))


def _observed(tree: Any, path: str, depth: int, observers: list[_Observer]) -> Any:
    """The tree with an observer on each module. They are listed in `observers`, outer ones first."""

    def visit(steps: Any, node: Any) -> Any:
        if not is_module(node):
            return node
        own = path + keystr(steps)
        observer = _Observer(len(observers), own.removeprefix(".") or "model", depth)
        observers.append(observer)
        parts = {
            name: _observed(stored(node, name), f"{own}.{name}", depth + 1, observers) for name in node._child_fields
        }
        return marked(node.replace(**parts), observer=observer)

    return tree_map_with_path(visit, tree, is_leaf=is_module)


def summary(model: Module, /, *examples: Any, **options: Any) -> Summary:
    """The shapes, parameters and FLOPs of `model(*examples, **options)`. Nothing is computed or compiled.

    An array among the arguments or the weights may be a `ShapeDtypeStruct`. FLOPs are for the whole of `examples`, and
    count a multiplication and an addition as two.
    """
    if not is_module(model) or not callable(model):
        raise TypeError(f"summary takes a module that can be called, but got a {type(model).__name__}.")
    if not examples or (isinstance(examples[0], tuple) and all(isinstance(n, int) for n in examples[0])):
        raise TypeError('summary needs an example input, or one such as keel.ShapeDtypeStruct((28, 28, 1), "float32").')
    observers: list[_Observer] = []
    observed = _observed(model, "", -1, observers)
    leaves, tree = tree_flatten((observed, examples, options))
    arrays = {n: leaf for n, leaf in enumerate(leaves) if hasattr(leaf, "shape")}

    def run(traced: dict[int, Array]) -> Any:
        module, args, kwargs = tree.unflatten(itertools.starmap(traced.get, enumerate(leaves)))
        return module(*args, **kwargs)

    traced = trace_function(run, (arrays,), "summary")
    flops = count_flops(traced.program)
    trainable, fixed = ({marks_of(part).observer: part for part in modules_in(half)} for half in partition(observed))
    whole, *rows = (
        SummaryRow(
            o.path, type(fixed[o]).__name__, o.depth, o.shape, _size(trainable[o]), _size(fixed[o]), flops[o.label]
        )
        for o in observers
    )
    shape = _shapes(traced.result_specs())
    return Summary(whole.class_name, tuple(rows), shape, whole.trainable, whole.fixed, flops[None])
