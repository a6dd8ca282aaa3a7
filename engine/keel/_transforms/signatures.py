"""What a traced program depends on: the static arguments, and the structure and types of the others."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from keel._core.paths import tree_leaves_with_path
from keel._core.primitive import MappedAxis, user_line
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.steps import keystr
from keel._core.types import ArrayType, as_ints
from keel._transforms.flat import check_callable, name_of

Argnums: TypeAlias = int | Sequence[int] | None
Argnames: TypeAlias = str | Iterable[str] | None
Where: TypeAlias = int | str
"""An argument's position or keyword."""


def _parameters(fun: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(fun).parameters.values())
    except (TypeError, ValueError):
        return None


def _positional(parameters: Sequence[inspect.Parameter] | None) -> list[str]:
    return [p.name for p in parameters or () if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def argument_name(fun: Callable[..., Any], where: Where) -> str:
    names = _positional(_parameters(fun))
    return where if isinstance(where, str) else names[where] if where < len(names) else f"argument {where}"


class Selection:
    """Some of a function's parameters. One that is chosen by position is so by name too, and the other way round."""

    def __init__(self, role: str, fun: Callable[..., Any], argnums: Argnums, argnames: Argnames) -> None:
        self.numbers = () if argnums is None else as_ints(argnums)
        self.names = frozenset([argnames] if isinstance(argnames, str) else argnames or ())
        self.is_empty = not self.numbers and not self.names
        if self.is_empty or (parameters := _parameters(fun)) is None:
            return
        kinds, positional = {parameter.kind for parameter in parameters}, _positional(parameters)
        unknown = self.names - {parameter.name for parameter in parameters}
        if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
            raise ValueError(f"{role}_argnames has {sorted(unknown)}, but {name_of(fun)} has no such parameter.")
        count = len(positional)
        if inspect.Parameter.VAR_POSITIONAL not in kinds and not all(-count <= n < count for n in self.numbers):
            raise ValueError(f"{role}_argnums is {self.numbers}, but {name_of(fun)} has {count} positional parameters.")
        both = {n: name for n, name in enumerate(positional) if n in self.numbers or name in self.names}
        self.numbers, self.names = tuple({*self.numbers, *both}), self.names | set(both.values())

    def among(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[Where, Any]:
        positions = sorted({n % len(args) for n in self.numbers if -len(args) <= n < len(args)})
        chosen: dict[Where, Any] = {position: args[position] for position in positions}
        return chosen | {name: kwargs[name] for name in sorted(self.names & kwargs.keys())}

    def leaves(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[int, ...]:
        """Which leaves of (args, kwargs) belong to the chosen arguments."""
        chosen = self.among(args, kwargs)
        everything: list[tuple[Where, Any]] = [*enumerate(args), *sorted(kwargs.items())]
        flags = [where in chosen for where, value in everything for _ in tree_flatten(value)[0]]
        return tuple(n for n, flag in enumerate(flags) if flag)


class StaticArguments(Selection):
    def __init__(self, transformation: str, fun: Callable[..., Any], argnums: Argnums, argnames: Argnames) -> None:
        check_callable(fun, transformation)
        super().__init__("static", fun, argnums, argnames)
        self._fun, self.name = fun, f"{transformation}({name_of(fun)})"

    def separate(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[Where, Any]]:
        """The traced arguments, with None in place of a static one, and the static ones."""
        static = self.among(args, kwargs)
        return (
            tuple(None if position in static else arg for position, arg in enumerate(args)),
            {name: value for name, value in kwargs.items() if name not in static},
            static,
        )

    def restoring(self, static: dict[Where, Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
        """The function, as one of the traced (args, kwargs)."""
        named = {where: value for where, value in static.items() if isinstance(where, str)}
        return lambda args, kwargs: self._fun(*(static.get(n, arg) for n, arg in enumerate(args)), **kwargs, **named)

    def key(self, static: dict[Where, Any]) -> tuple[tuple[Where, Any], ...]:
        for where, value in static.items():
            try:
                hash(value)
            except TypeError:
                raise ValueError(
                    f"{user_line()}: the static argument {where!r} of {self.name} must be hashable, but is a "
                    f"{type(value).__name__}. Pass a tuple for a list, and do not make arrays static."
                ) from None
        return tuple((where, (value, _exactly(value))) for where, value in static.items())


def _exactly(value: Any) -> Any:
    """Tells apart what Python holds equal: 1, 1.0 and True, or 0.0 and −0.0."""
    if type(value) is tuple:
        return tuple(map(_exactly, value))
    return (type(value), value.hex()) if isinstance(value, float) else type(value)


class Signature(NamedTuple):
    structure: Any
    """That of args, or of (args, kwargs) if there are keywords. A `PyTreeDef` if it has no hash."""
    has_keywords: bool
    types: tuple[ArrayType, ...]
    static: tuple[tuple[Where, Any], ...]
    x64: bool
    named_axes: tuple[MappedAxis, ...]

    def facts(self, fun: Callable[..., Any]) -> dict[str, str]:
        """A description of each part, by its name in the user's terms."""
        called = functools.partial(argument_name, fun)
        tree = self.structure if isinstance(self.structure, PyTreeDef) else PyTreeDef(self.structure, len(self.types))
        described = tree.unflatten(f"{'a Python scalar or weak ' * type.weak}{type}" for type in self.types)
        args, kwargs = described if self.has_keywords else (described, {})
        facts = {"enable_x64": str(self.x64), "the named axes": str({a.name: a.size for a in self.named_axes})}
        facts["the arguments given by keyword"] = str(sorted(kwargs))
        for where, value in [*enumerate(args), *kwargs.items()]:
            if where in dict(self.static):
                continue
            facts[f"the structure of {called(where)}"] = str(tree_flatten(value)[1])
            facts.update({called(where) + keystr(path): leaf for path, leaf in tree_leaves_with_path(value)})
        return facts | {f"the static {called(where)}": repr(value) for where, (value, _) in self.static}


def explain(fun: Callable[..., Any], new: Signature, earlier: Sequence[Signature]) -> str:
    """How a signature differs from the nearest one that is compiled already."""
    now = new.facts(fun)

    def changes(old: Signature) -> list[str]:
        before = old.facts(fun)
        return [
            f"{name} is {now.get(name, 'absent')}, and was {before.get(name, 'absent')}"
            for name in before | now
            if before.get(name) != now.get(name) and (name.startswith("the ") or (name in before and name in now))
        ]

    if not earlier:
        return "this function object has not been called before"
    nearest = min(map(changes, reversed(earlier)), key=len)
    return "; ".join(nearest) or "a static value is a new object that looks like an earlier one but does not equal it"
