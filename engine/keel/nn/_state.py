"""Running statistics, and other state that a call of a model changes."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from keel import lax
from keel._core.array import Array, as_array
from keel._core.primitive import Trace, current_trace, user_line
from keel._core.pytree import tree_map
from keel.nn._module import Module, marked, marks_of, stored
from keel.nn._parts import map_modules, modules_in

T = TypeVar("T")


@dataclasses.dataclass
class _Call:
    """One `apply`. It marks each module that has state with a slot: its own depth, and a position in `states`.

    Slots are part of a module's structure, so a program that jit traced outside `apply` is never reused inside it.
    """

    trace: Trace
    depth: int
    states: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def enter(self, module: Module) -> Module:
        if not has_state(module):
            return module
        self.states.append({name: stored(module, name) for name in module._state_fields})
        return marked(module, slot=(self.depth, len(self.states) - 1))

    def state_of(self, module: Module) -> dict[str, Any]:
        slot = marks_of(module).slot
        if slot is None or slot[0] != self.depth:
            raise ValueError(
                f"{user_line()}: a {type(module).__name__} has new state, but is no part of the model that nn.apply "
                "was given, so that state would be lost. Make it a field of the model, freeze it, or call it through "
                "an nn.apply of its own."
            )
        return self.states[slot[1]]


class _Current(threading.local):
    call: _Call | None = None


_current = _Current()


def has_state(module: Module) -> bool:
    return bool(module._state_fields) and not marks_of(module).frozen


def apply(model: T, /, *args: Any, **kwargs: Any) -> tuple[Any, T]:
    """(model(*args, **kwargs), the model with the state that its layers gave to `update_state`). It is pure.

    A layer that is called twice is updated twice. One that stands at two places in the model is two layers.
    """
    if not callable(model):
        raise TypeError(f"apply takes a model and then its arguments, but got a {type(model).__name__} as the model.")
    outer = _current.call
    call = _Call(current_trace(), outer.depth + 1 if outer else 0)
    running = map_modules(call.enter, model)
    _current.call = call
    try:
        output = running(*args, **kwargs)
    finally:
        _current.call = outer
    states = iter(call.states)
    return output, map_modules(lambda part: part.replace(**next(states)) if has_state(part) else part, model)


def update_state(layer: T, update: Callable[[T], T]) -> T:
    """Report a layer's successor to the innermost `apply` of this thread, and return it.

        nn.update_state(self, lambda latest: latest.replace(calls=latest.calls + 1))

    `update` gets the layer with the state that earlier calls gave it. Of its result, `apply` keeps the fields with
    `trainable=False`, in modules that are not frozen. Outside `apply`, nothing is kept.
    """
    parts, call = modules_in(layer), _current.call
    name = type(layer).__name__
    if not any(part._state_fields for part in parts):
        raise TypeError(f"{name} has no state to update. Declare a field of it with nn.field(trainable=False).")
    if call is None and any(marks_of(part).slot is not None for part in parts):
        raise RuntimeError(
            f"{user_line()}: a {name} has new state, but the nn.apply that it belongs to has ended or runs in another "
            "thread, so that state would be lost. Call the layer in the thread of nn.apply."
        )
    if call is None or not any(map(has_state, parts)):
        return update(layer)
    if current_trace() is not call.trace:
        raise RuntimeError(
            f"{user_line()}: a {name} has new state inside {current_trace().name}, from where it cannot reach "
            "nn.apply. For a checkpoint use nn.Remat(part). Otherwise call nn.apply(part, ...) inside, return the "
            "updated part, and report it outside with nn.update_state(part, lambda _: updated)."
        )
    latest = map_modules(lambda part: part.replace(**call.state_of(part)) if has_state(part) else part, layer)
    successor = update(latest)
    before, after = (list(filter(has_state, modules_in(tree))) for tree in (latest, successor))
    if list(map(type, before)) != list(map(type, after)):
        raise TypeError(f"update_state needs a function that returns a {name} like the one it gets. Use .replace().")
    for old, new in zip(before, after, strict=True):
        state = call.state_of(old)
        state.update(
            {field: _like(state[field], stored(new, field), f"{type(old).__name__}.{field}") for field in state}
        )
    return successor


def _like(old: Any, new: Any, name: str) -> Any:
    """New state in the shapes and dtypes of the old, so that a training step is compiled once."""

    def convert(before: Array, after: Array) -> Array:
        before, after = as_array(before), as_array(after)
        if before.shape != after.shape:
            raise ValueError(f"{user_line()}: {name} must keep its shape {before.shape}, but would get {after.shape}.")
        kept: Array = lax.stop_gradient(after if after.dtype == before.dtype else after.astype(before.dtype))
        return kept

    return tree_map(convert, old, new)
