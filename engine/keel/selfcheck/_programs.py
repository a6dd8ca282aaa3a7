"""Each program takes a different path through the compiler, at a size that needs several blocks and leaves a tail."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import keel
import keel.numpy as knp
from keel import lax

Operands = Callable[[np.random.Generator], tuple[Any, ...]]

_STEPS = 6


class Program(NamedTuple):
    name: str
    function: Callable[..., Any]
    operands: Operands
    tolerance: float = 1e-4


def _normal(*shapes: tuple[int, ...], dtype: Any = "float32") -> Operands:
    return lambda rng: tuple(rng.standard_normal(shape).astype(dtype) for shape in shapes)


def _elementwise(x: Any, y: Any) -> Any:
    return knp.where(x > y, knp.tanh(x) * y, knp.exp(-x * x) + knp.sqrt(abs(y)))


def _eager(x: Any, y: Any) -> Any:
    return knp.exp(x) * y + 1


def _rows(x: Any) -> Any:
    return x.sum(1), x.max(1), x.argmax(1)


def _columns(x: Any) -> Any:
    return x.sum(0), x.min(0), (x * x).sum()


def _softmax(x: Any) -> Any:
    exponentials = knp.exp(x - x.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def _indexing(table: Any, updates: Any, indices: Any) -> Any:
    return table[indices], table.at[indices].add(updates)


def _indexing_operands(rng: np.random.Generator) -> tuple[Any, ...]:
    return *_normal((53, 19), (401, 19))(rng), rng.integers(53, size=401, dtype=np.int32)


def _bits(seed: Any) -> Any:
    return keel.random.bits(keel.random.key(seed), (4099,))


def _products(a: Any, b: Any, c: Any) -> Any:
    return a @ b, knp.einsum("bki,bkj->bij", c, c)


def _product(dtype: Any, tolerance: float) -> Program:
    operands = _normal((136, 200), (200, 72), (3, 67, 41), dtype=dtype)
    return Program(f"{np.dtype(dtype).name} products", keel.jit(_products), operands, tolerance)


def _convolution_loss(images: Any, filters: Any) -> Any:
    result = lax.conv_general_dilated(images, filters, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return (result * result).sum()


def _scan(state: Any, inputs: Any) -> Any:
    return lax.scan(lambda state, x: (knp.tanh(0.5 * state + x), state.sum()), state, inputs)


def _steps(weights: Any, batches: Any) -> Any:
    """The same step on a new batch each time, which a GPU comes to replay as a graph."""

    def step(weights: Any, x: Any) -> Any:
        loss, gradient = keel.value_and_grad(lambda weights: (knp.tanh(x @ weights / 8) ** 2).mean())(weights)
        return weights - 50 * gradient, loss

    compiled, losses = keel.jit(step, donate_argnums=0), []
    for x in batches:
        weights, loss = compiled(weights, x)
        losses.append(loss)
    return weights, losses


def _steps_operands(rng: np.random.Generator) -> tuple[Any, ...]:
    weights, *batches = _normal((64, 40), *[(48, 64)] * _STEPS)(rng)
    return weights, batches


PROGRAMS = [
    Program("element-wise", keel.jit(_elementwise), _normal((67, 515), (515,))),
    Program("eager arithmetic", _eager, _normal((67, 35), (35,))),
    Program("row reductions", keel.jit(_rows), _normal((37, 1031))),
    Program("column reductions", keel.jit(_columns), _normal((1031, 37))),
    Program("softmax", keel.jit(_softmax), _normal((67, 203))),
    Program("gather and scatter", keel.jit(_indexing), _indexing_operands),
    Program("random bits", keel.jit(_bits), lambda _: (np.array(7, np.uint32),)),
    _product(knp.float32, 1e-4),
    _product(knp.float16, 4e-3),
    _product(knp.bfloat16, 3e-2),
    Program(
        "convolution gradient", keel.jit(keel.grad(_convolution_loss, (0, 1))), _normal((2, 11, 9, 3), (3, 3, 3, 8))
    ),
    Program("scan", keel.jit(_scan), _normal((131,), (9, 131))),
    Program("repeated step", _steps, _steps_operands),
]
