"""Python source that takes apart or builds the pytrees of one structure, with no recursion and no look-ups."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from keel._core.pytree import ATTRIBUTES, Structure, is_named_tuple, kind_of_class


class Source:
    """The body of a function. The user's classes, keys and static data enter it as values, never as text."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.statics: list[tuple[str, Any]] = []
        """For each piece of static data that `take_apart` meets, where it is found and what it should be."""
        self._globals: dict[str, Any] = {}
        self._numbers = itertools.count()

    def variable(self) -> str:
        return f"v{next(self._numbers)}"

    def constant(self, value: Any) -> str:
        self._globals[name := f"c{id(value)}"] = value
        return name

    def assign(self, expression: str) -> str:
        self.lines.append(f"{(name := self.variable())} = {expression}")
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): raise LookupError")

    def take_apart(self, structure: Structure, node: str) -> list[str]:
        """The variables of the leaves. The code raises for a tree with other nodes, and does not look at leaves."""
        if structure is None:
            return [node]
        cls, static, children = structure
        parts = [self.variable() for _ in children]
        targets = _tuple(parts)
        self.require(f"type({node}) is {self.constant(cls)}")
        kind = kind_of_class(cls)
        if cls is dict:
            self.require(f"len({node}) == {len(parts)}")
            self.lines += [f"{part} = {node}[{self.constant(key)}]" for part, key in zip(parts, static, strict=True)]
        elif cls in (tuple, list) or is_named_tuple(cls):
            self.lines.append(f"{targets} = {node}")
        elif cls is not type(None):
            found = self.variable()
            self.statics.append((found, static))
            general = f"{targets}, {found} = {self.constant(kind.flatten)}({node})"
            if names := _attributes(cls, static):
                held = self._held_by(cls, node)
                values = [f"{held}[{self.constant(name)}]" for name in names]
                self.lines.append(f"if len({held}) == {len(names)}:")
                self.lines += [f" {part} = {value}" for part, value in zip(parts, values, strict=False)]
                self.lines.append(f" {found} = {_tuple(values[len(parts) :])}")
                general = f"else: {general}"
            self.lines.append(general)
        return [leaf for child, part in zip(children, parts, strict=True) for leaf in self.take_apart(child, part)]

    def put_together(self, structure: Structure, leaves: Iterator[str]) -> str:
        """The variable of the tree."""
        if structure is None:
            return next(leaves)
        cls, static, children = structure
        parts = [self.put_together(child, leaves) for child in children]
        kind = kind_of_class(cls)
        if cls is type(None):
            return "None"
        if cls is tuple:
            return self.assign(_tuple(parts))
        if cls is list:
            return self.assign(f"[{', '.join(parts)}]")
        if cls is dict:
            items = [f"{self.constant(key)}: {part}" for key, part in zip(static, parts, strict=True)]
            return self.assign(f"{{{', '.join(items)}}}")
        if is_named_tuple(cls):
            return self.assign(f"{self.constant(cls)}({', '.join(parts)})")
        if names := _attributes(cls, static):
            node = self.assign(f"{self.constant(object.__new__)}({self.constant(cls)})")
            held, values = self._held_by(cls, node), [*parts, *map(self.constant, static)]
            self.lines += [
                f"{held}[{self.constant(name)}] = {value}" for name, value in zip(names, values, strict=True)
            ]
            return node
        return self.assign(f"{self.constant(kind.unflatten)}({self.constant(static)}, {_tuple(parts)})")

    def _held_by(self, cls: type, node: str) -> str:
        """The variable of a node's `__dict__`, read past the class's own `__getattribute__`."""
        descriptor = next(vars(base)["__dict__"] for base in cls.__mro__ if "__dict__" in vars(base))
        return self.assign(f"{self.constant(descriptor.__get__)}({node})")

    def function(self, parameters: str, filename: str) -> Callable[..., Any]:
        text = "\n ".join([f"def call({parameters}):", *self.lines])
        exec(compile(text, filename, "exec"), self._globals)
        function: Callable[..., Any] = self._globals.pop("call")  # Left there, it would keep itself alive.
        return function


def _tuple(items: list[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _attributes(cls: type, static: Any) -> tuple[str, ...]:
    """The names of a node's children and then of its static data, if it is nothing but those attributes."""
    if cls not in ATTRIBUTES:
        return ()
    children, fixed = ATTRIBUTES[cls]
    return (*children, *fixed) if len(static) == len(fixed) else ()
