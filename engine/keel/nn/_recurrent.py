"""Layers that read a sequence step by step. Between steps they keep their state in at least float32."""

from typing import Any, ClassVar

from keel import lax, random
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._core.pytree import tree_map
from keel._core.types import Shape
from keel._primitives.widening import widen
from keel.nn import initializers
from keel.nn._arguments import checked_input, checked_mask, drawn, drawn_bias, name_of, positive
from keel.nn._functions import sigmoid, tanh
from keel.nn._module import Module, field, observable
from keel.nn.initializers import Initializer
from keel.random import Key


class _Recurrent(Module):
    _gates: ClassVar[int]
    _state_parts: ClassVar[int]

    weight: Array
    """(in_features, gates · hidden_features). It starts as Glorot's uniform."""
    recurrent_weight: Array
    """(hidden_features, gates · hidden_features). It starts orthogonal."""
    bias: Array | None
    in_features: int = field(static=True)
    hidden_features: int = field(static=True)
    return_sequences: bool = field(static=True)
    reverse: bool = field(static=True)

    def __init__(
        self,
        in_features: int,
        hidden_features: int,
        *,
        key: Key,
        return_sequences: bool = False,
        reverse: bool = False,
        use_bias: bool = True,
        weight_init: Initializer | None = None,
        recurrent_init: Initializer | None = None,
        bias_init: Initializer | None = None,
    ) -> None:
        self.in_features = positive(self, "in_features", in_features)
        self.hidden_features = positive(self, "hidden_features", hidden_features)
        self.return_sequences, self.reverse = return_sequences, reverse
        (first, second), width = random.split(key), self._gates * hidden_features
        self.weight = drawn(self, weight_init or initializers.glorot_uniform(), first, (in_features, width))
        self.recurrent_weight = drawn(
            self, recurrent_init or initializers.orthogonal(), second, (hidden_features, width)
        )
        self._set_biases(use_bias, bias_init, first)

    def _set_biases(self, use_bias: bool, bias_init: Initializer | None, key: Key) -> None:
        raise NotImplementedError

    def _step(self, state: list[Array], given: list[Array], recalled: list[Array]) -> list[Array]:
        """The next state, whose first part is the output, from each gate's product with the input and the output."""
        raise NotImplementedError

    def __call__(
        self,
        x: ArrayLike,
        *,
        key: Key | None = None,
        training: bool = False,
        mask: ArrayLike | None = None,
        state: Any = None,
    ) -> Array:
        return self.run(x, state=state, mask=mask)[0]

    @observable
    def run(self, x: ArrayLike, *, state: Any = None, mask: ArrayLike | None = None) -> tuple[Array, Any]:
        """(the output, the final state), from `state` or from zeros.

        The output is that of the last real step that is read, (..., hidden_features), or with `return_sequences` those
        of all, (..., steps, hidden_features). A step where `mask` is false leaves the state alone and gives zeros.
        """
        x = checked_input(self, x, ["steps"], self.in_features)
        products = knp.moveaxis(x, -2, 0) @ self.weight
        products = products if self.bias is None else products + self.bias
        real = None if mask is None else knp.moveaxis(checked_mask(self, mask, x.shape[:-1]), -1, 0)[..., None]
        dtype, recurrent_weight = products.dtype, self.recurrent_weight

        def advance(old: list[Array], row: tuple[Array, Array | None]) -> tuple[list[Array], Array | None]:
            product, counts = row
            given, recalled = widen(product), widen(old[0].astype(dtype) @ recurrent_weight)
            new = self._step(old, knp.split(given, self._gates, -1), knp.split(recalled, self._gates, -1))
            output = new[0]
            if counts is not None:
                output = knp.where(counts, output, 0)
                new = [knp.where(counts, after, before) for after, before in zip(new, old, strict=True)]
            return new, output.astype(dtype) if self.return_sequences else None

        first = self._first_state(state, (*x.shape[:-2], self.hidden_features), knp.promote_types(dtype, "float32"))
        last, outputs = lax.scan(advance, first, (products, real), reverse=self.reverse)
        last = [part.astype(dtype) for part in last]
        y = knp.moveaxis(outputs, 0, -2) if self.return_sequences else last[0]
        return y, tuple(last) if self._state_parts > 1 else last[0]

    def _first_state(self, state: Any, shape: Shape, dtype: Any) -> list[Array]:
        if state is None:
            return [knp.zeros(shape, dtype) for _ in range(self._state_parts)]
        parts = list(map(as_array, state if isinstance(state, tuple | list) else [state]))
        if len(parts) != self._state_parts or any(part.shape not in (shape, shape[-1:]) for part in parts):
            wanted = "a pair (hidden, cell) of arrays" if self._state_parts > 1 else "one array"
            raise ValueError(
                f"{name_of(self)} needs as its state {wanted} of shape {shape}, as .run() returns it, but got "
                f"{' and '.join(str(part.shape) for part in parts)}."
            )
        return [knp.broadcast_to(part.astype(dtype), shape) for part in parts]


class LSTM(_Recurrent, init=False):
    """Long short-term memory. (..., steps, in_features) → (..., hidden_features); see `run`. Its state is (h, c).

        i, f, g, o = split(x @ weight + h @ recurrent_weight + bias)
        c = sigmoid(f) · c + sigmoid(i) · tanh(g)
        h = sigmoid(o) · tanh(c)

    The bias of f starts at one, so that it remembers at first, and the others at zero.
    """

    _gates, _state_parts = 4, 2

    def _set_biases(self, use_bias: bool, bias_init: Initializer | None, key: Key) -> None:
        def remembering(key: Key, shape: Any, dtype: Any = None) -> Array:
            return (knp.arange(shape[0]) // self.hidden_features == 1).astype(float)

        self.bias = drawn_bias(self, bias_init or remembering, key, 4 * self.hidden_features) if use_bias else None

    def _step(self, state: list[Array], given: list[Array], recalled: list[Array]) -> list[Array]:
        enter, forget, candidate, show = map(knp.add, given, recalled)
        cell = sigmoid(forget) * state[1] + sigmoid(enter) * tanh(candidate)
        return [sigmoid(show) * tanh(cell), cell]


class GRU(_Recurrent, init=False):
    """Gated recurrent unit. (..., steps, in_features) → (..., hidden_features); see `run`. Its state is h.

    With (xr, xz, xn) = split(x @ weight + bias) and (hr, hz, hn) = split(h @ recurrent_weight):

        n = tanh(xn + sigmoid(xr + hr) · (hn + candidate_bias))
        h = n + sigmoid(xz + hz) · (h − n)
    """

    _gates, _state_parts = 3, 1

    candidate_bias: Array | None

    def _set_biases(self, use_bias: bool, bias_init: Initializer | None, key: Key) -> None:
        self.bias = drawn_bias(self, bias_init, key, 3 * self.hidden_features) if use_bias else None
        self.candidate_bias = knp.zeros(self.hidden_features) if use_bias else None

    def _step(self, state: list[Array], given: list[Array], recalled: list[Array]) -> list[Array]:
        reset, keep = (sigmoid(given[n] + recalled[n]) for n in range(2))
        memory = recalled[2] if self.candidate_bias is None else recalled[2] + self.candidate_bias
        candidate = tanh(given[2] + reset * memory)
        return [candidate + keep * (state[0] - candidate)]


class Bidirectional(Module):
    """An LSTM or GRU that reads forwards and one that reads backwards, with their features joined in that order.

    Without `backward`, that one starts as a copy of `forward`. It begins at the last real step of each sequence.
    """

    forward: _Recurrent
    backward: _Recurrent

    def __init__(self, forward: _Recurrent, backward: _Recurrent | None = None) -> None:
        for layer in (forward, forward if backward is None else backward):
            if not isinstance(layer, _Recurrent):
                raise TypeError(f"Bidirectional takes an LSTM or a GRU, but got a {name_of(layer)}.")
        other = tree_map(knp.copy, forward) if backward is None else backward
        if (forward.in_features, forward.return_sequences) != (other.in_features, other.return_sequences):
            raise ValueError("Bidirectional needs two layers with the same in_features and return_sequences.")
        self.forward, self.backward = forward.replace(reverse=False), other.replace(reverse=True)

    def __call__(
        self,
        x: ArrayLike,
        *,
        key: Key | None = None,
        training: bool = False,
        mask: ArrayLike | None = None,
        state: Any = None,
    ) -> Array:
        return self.run(x, state=state, mask=mask)[0]

    @observable
    def run(self, x: ArrayLike, *, state: Any = None, mask: ArrayLike | None = None) -> tuple[Array, Any]:
        """(the output, the final state). A state is a pair: that of `forward`, and that of `backward`."""
        if state is not None and not (isinstance(state, tuple | list) and len(state) == 2):
            raise ValueError("Bidirectional needs as its state a pair (forward, backward), as .run() returns it.")
        first, second = (None, None) if state is None else state
        ahead, first = self.forward.run(x, state=first, mask=mask)
        behind, second = self.backward.run(x, state=second, mask=mask)
        return knp.concatenate([ahead, behind], -1), (first, second)
