"""One table of small programs, each written once for keel and for JAX. Together they use every primitive."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import jax
import jax.extend.random
import numpy as np

import keel
from keel._primitives.threefry import threefry_p

KEEL = SimpleNamespace(
    np=keel.numpy, lax=keel.lax, nn=keel.nn, jit=keel.jit, grad=keel.grad, threefry=lambda *xs: threefry_p.bind(*xs)
)
JAX = SimpleNamespace(
    np=jax.numpy, lax=jax.lax, nn=jax.nn, jit=jax.jit, grad=jax.grad, threefry=jax.extend.random.threefry2x32_p.bind
)


class Operand(NamedTuple):
    shape: tuple[int, ...]
    dtype: str = "float"
    low: float = -2
    high: float = 2

    def sample(self, rng, floats):
        if self.dtype == "float":
            return np.asarray(rng.uniform(self.low, self.high, self.shape), floats)
        return np.asarray(rng.integers(self.low, self.high, self.shape), self.dtype)


class Case(NamedTuple):
    name: str
    function: Callable
    operands: tuple[Operand, ...]

    def ours(self, *args):
        return self.function(KEEL, *map(keel.numpy.asarray, args))

    def theirs(self, *args):
        return self.function(JAX, *map(jax.numpy.asarray, args))

    def sample(self, seed=0, floats="float32"):
        rng = np.random.default_rng(seed)
        return [operand.sample(rng, floats) for operand in self.operands]


def real(*shape):
    return Operand(shape)


def whole(*shape, low=-9, high=10, dtype="int32"):
    return Operand(shape, dtype, low, high)


def case(name, function, *operands):
    return Case(name, function, operands)


def named(module, names, *operands, suffix=""):
    def call(name):
        return lambda m, *xs: getattr(getattr(m, module), name)(*xs)

    return [case(f"{module}.{name}{suffix}", call(name), *operands) for name in names.split()]


def product(name, left, right, contract, batch=((), ())):
    return case(f"dot {name}", lambda m, x, y: m.lax.dot_general(x, y, (contract, batch)), left, right)


# 19 is more than one vector and not a whole number of them.
X, CUBE, INTS = real(2, 19), real(3, 4, 5), whole(2, 19)
POSITIVE, UNIT = Operand((2, 19), low=0.5, high=3), Operand((2, 19), low=-0.99, high=0.99)
MASK, WORDS = whole(2, 19, low=0, high=2, dtype="bool"), whole(19, low=0, high=2**32, dtype="uint32")

CASES = [
    *named("lax", "neg abs sign floor ceil exp expm1 tanh logistic sin cos erf", X),
    *named("lax", "sqrt rsqrt log log1p", POSITIVE),
    *named("lax", "erf_inv", UNIT),
    *named("lax", "add sub mul max min eq ne lt le gt ge", X, X),
    *named("lax", "div rem pow", POSITIVE, POSITIVE),
    *named("lax", "div rem max bitwise_and bitwise_or bitwise_xor", INTS, INTS, suffix=" of integers"),
    *named("np", "left_shift right_shift power", INTS, whole(2, 19, low=0, high=40), suffix=" of integers"),
    *named("np", "floor_divide remainder divide", INTS, whole(19, low=-5, high=0), suffix=" of integers"),
    *named("np", "floor_divide remainder logaddexp", X, POSITIVE),
    *named("np", "add subtract multiply maximum", real(), X, suffix=" with a scalar"),
    *named("np", "add multiply", real(3, 1, 5), real(4, 1), suffix=" broadcast"),
    *named("np", "logical_and logical_xor add maximum less", MASK, MASK, suffix=" of booleans"),
    *named("np", "invert abs sign sum argmax", INTS, suffix=" of integers"),
    *named("np", "round square sum prod max min mean var std argmax argmin ravel flip transpose", CUBE),
    *named("np", "any all sum", MASK, suffix=" of booleans"),
    *named("np", "where", MASK, X, real()),
    *named("np", "clip", X, Operand((), low=-1, high=0), Operand((19,), low=0, high=1)),
    *named("nn", "relu gelu silu sigmoid softmax log_softmax logsumexp", X),
    case("exact gelu", lambda m, x: m.nn.gelu(x, approximate=False), X),
    case("masked softmax", lambda m, x, mask: m.nn.softmax(x, where=mask), X, MASK),
    case("one_hot", lambda m, i: m.nn.one_hot(i, 5, axis=1), whole(2, 3, low=-1, high=7)),
    case("whole powers", lambda m, x: x**5 + x**-2 + x**0 + 2**x, POSITIVE),
    case("stop_gradient", lambda m, x, i: x * m.lax.stop_gradient(i), X, INTS),
    case("convert", lambda m, x, i: ((x * 90).astype("int8"), i.astype("uint16"), i.astype(bool), x + i), X, INTS),
    case("bitcast", lambda m, i: m.lax.bitcast_convert_type(i, "uint32"), INTS),
    case("threefry", lambda m, *words: m.threefry(*words), WORDS, WORDS, WORDS, WORDS),
    case("jit", lambda m, x, y: m.jit(lambda a, b: (m.np.sin(a) * b, b, a > 0, 2.5))(x, y)[:2], X, X),
    case("iota", lambda m, x: x * m.lax.broadcasted_iota("int32", (3, 4, 5), 1) + m.np.eye(4, 5, 1), CUBE),
    case("ranges", lambda m, x: x + m.np.arange(19) + m.np.arange(2, 40, 2) + m.np.linspace(x[0, 0], 1, 19), X),
    case("broadcast", lambda m, x: m.lax.broadcast_in_dim(x, (2, 3, 4, 5), (1, 2)), real(3, 1)),
    case("reshape splits", lambda m, x: m.np.exp(x).reshape(3, 2, 1, 2, 5), CUBE),
    case("reshape merges", lambda m, x: m.np.exp(x).transpose(2, 0, 1).reshape(-1, 10) * 2, CUBE),
    case("moveaxis", lambda m, x: m.np.moveaxis(x, (0, 1), (2, 0)).swapaxes(0, -1), CUBE),
    case("slices", lambda m, x: (x[1:, ::2], x[..., ::-2], x[-1, None, 3:0:-1], x[2:1], x[7]), CUBE),
    case("pad", lambda m, x, v: m.lax.pad(x, v, [(1, 2, 0), (-1, 1, 2)]), real(3, 4), real()),
    case("concatenate", lambda m, x, y: m.np.concatenate([x, y, x * 2, x[:, :0]], 1), real(3, 4), real(3, 19)),
    case("stack and split", lambda m, x, y: m.np.split(m.np.stack([x, y], -1), [3, 10], 1), X, X),
    case("array of arrays", lambda m, x, y: m.np.array([[x, 1.0], [y, x]]), real(), real()),
    case("gather", lambda m, x, i: x[i], CUBE, whole(19, low=-3, high=3)),
    case("gather apart", lambda m, x, i: (x[i, :, 1], x[:, i, i], x[1, ..., i]), CUBE, whole(2, 3, low=-3, high=3)),
    case("take", lambda m, x, i: m.np.take(x, i, 1, fill_value=7), CUBE, whole(2, 3, low=-6, high=6)),
    case("take wraps", lambda m, x, i: [m.np.take(x, i, 2, mode=mode) for mode in ("wrap", "clip")], CUBE, INTS),
    case("take_along_axis", lambda m, x, i: m.np.take_along_axis(x, i, 1), X, whole(2, 3)),
    case("scatter_add", lambda m, x, i: m.grad(lambda x: (x[i] ** 3).sum())(x), X, whole(5, low=0, high=2)),
    case("sum of axes", lambda m, x: (x.sum((0, 2)), x.sum(0, keepdims=True), x.sum(())), CUBE),
    case("prod of axes", lambda m, x: (x.prod(1), x.prod((2, 0))), CUBE),
    case("extremes of axes", lambda m, x: (x.max(0), x.min(1), x.argmax(0), x.argmin(1, keepdims=True)), X),
    case(
        "masked", lambda m, x, w: (x.mean(1, where=w), x.max(0, where=w, initial=-9), x.var(ddof=1, where=w)), X, MASK
    ),
    case("empty", lambda m, x: (x.sum(0), x.prod(0), x.sum(1), x.T @ x), real(0, 3)),
    product("small", real(3, 4), real(4, 5), ((1,), (0,))),
    product("large", real(9, 17), real(17, 11), ((1,), (0,))),
    product("transposed", real(17, 9), real(11, 17), ((0,), (1,))),
    product("of vectors", real(600), real(600), ((0,), (0,))),
    product("matrix by vector", real(30, 20), real(20), ((1,), (0,))),
    product("outer", real(30), real(20), ((), ())),
    product("batched", real(9, 2, 17), real(17, 11, 2), ((2,), (0,)), ((1,), (2,))),
    product("of two axes", real(4, 9, 5), real(5, 3, 4, 3), ((0, 2), (2, 0))),
    product("of integers", whole(9, 17), whole(17, 19), ((1,), (0,))),
    case("matmul of stacks", lambda m, x, y: x @ y, real(2, 1, 9, 8), real(3, 8, 9)),
    case("matmul of views", lambda m, x: x[1:, ::2].T @ m.np.broadcast_to(x[0], (11, 20))[::-1], real(12, 20)),
    case("tensordot", lambda m, x, y: (m.np.tensordot(x, y), m.np.outer(x, y)), CUBE, real(4, 5)),
]
