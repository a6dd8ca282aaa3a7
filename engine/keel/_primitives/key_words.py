"""Letting the functions that only move elements take arrays of random keys, which no primitive sees."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import keel
from keel._core.keys import KeyArray
from keel._core.pytree import tree_leaves

F = TypeVar("F", bound=Callable[..., Any])


def _is_key(value: Any) -> bool:
    return type(value) is KeyArray


def _has_keys(arguments: Iterable[Any]) -> bool:
    for value in arguments:
        kind = type(value)
        if kind is KeyArray or ((kind is list or kind is tuple) and KeyArray in map(type, value)):
            return True
    return False


def _word(keys: Any, word: int) -> Any:
    return keel.tree.map(lambda key: key._words[..., word], keys, is_leaf=_is_key)


def moves_keys(*operands: str) -> Callable[[F], F]:
    """Let the parameters of these names be keys. Each word goes through the function alone, so axes count as shown."""

    def decorate(function: F) -> F:
        def on_words(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            call = inspect.signature(function).bind(*args, **kwargs)
            given = {name: call.arguments.get(name) for name in operands}
            if not all(map(_is_key, tree_leaves(given, _is_key))):
                raise TypeError(
                    f"In {function.__name__}, random keys can stand only for `{'` and `'.join(operands)}`, and can "
                    "only be joined with other keys. For their words, use keel.random.key_data."
                )
            halves = []
            for word in range(2):
                call.arguments.update(_word(given, word))
                halves.append(function(*call.args, **call.kwargs))
            return keel.tree.map(lambda *words: KeyArray(keel.numpy.stack(words, -1)), *halves)

        @functools.wraps(function)
        def moving(*args: Any, **kwargs: Any) -> Any:
            if _has_keys(args) or (kwargs and _has_keys(kwargs.values())):
                return on_words(args, kwargs)
            return function(*args, **kwargs)

        return cast(F, moving)

    return decorate
