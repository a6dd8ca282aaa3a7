import dataclasses

import numpy as np
import pytest

import keel
from keel import errors, lax, nn
from keel import numpy as knp

X = np.ones((2, 3), "float32")


def test_branching_on_a_tracer_names_both_lines_and_the_remedy():
    def function(x):
        positive = x > 0
        return x if positive else -x

    with pytest.raises(errors.TracerBoolConversionError) as caught:
        keel.jit(function)(1.0)
    line, message = function.__code__.co_firstlineno, str(caught.value)
    assert message.startswith(f"{__file__}:{line + 2}: this bool[] (computed at {__file__}:{line + 1})")
    assert "jit(function)" in message and "keel.numpy.where" in message and "static_argnums" in message


@pytest.mark.parametrize("transform", [keel.jit, keel.grad, keel.vmap])
@pytest.mark.parametrize("use", [knp.exp, bool, keel.jit(knp.exp), lambda x: keel.jit(lambda y: x + y)(1.0)])
def test_a_leaked_tracer_is_caught(transform, use):
    leaked = []
    transform(lambda x: leaked.append(x) or x.sum())(X)
    with pytest.raises(errors.UnexpectedTracerError, match=r"leaked out of .* must return what it computes"):
        use(leaked[0])


@dataclasses.dataclass
class Pair:
    first: float
    second: float = 0


def assign(x):
    x[0] = 1


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: assign(knp.ones(2)), TypeError, r"immutable.*keel.numpy.where"),
        (lambda: assign(np.asarray(knp.ones(2))), ValueError, "read-only"),
        (lambda: knp.ones((2, 3)) + knp.ones(2), ValueError, r"\(2, 3\) and \(2,\) cannot be broadcast"),
        (lambda: knp.matmul(X, X), TypeError, r"Cannot multiply shapes \(2, 3\) and \(2, 3\).*\(3,\) and \(2,\)"),
        (lambda: keel.vmap(knp.dot)(X, X[:, :2]), TypeError, r"Cannot multiply shapes \(3,\) and \(2,\)"),
        (lambda: knp.reshape(X, (4, -1)), TypeError, "has 6 elements"),
        (lambda: knp.sum(X, 2), ValueError, "Axis 2 is out of bounds"),
        (lambda: knp.max(X[:0]), ValueError, "empty axis"),
        (lambda: knp.sum([1, 2]), TypeError, "got a list. Pass it through keel.numpy.array"),
        (lambda: knp.ones(2) == [1, 1], TypeError, "got a list"),
        (lambda: knp.array(2) * (1, 2), TypeError, "got a tuple"),
        (lambda: knp.array([knp.uint8(1), 300]), OverflowError, "300 out of bounds for uint8"),
        (lambda: knp.array([2, 3]) ** knp.array(-1), TypeError, "negative power"),
        (lambda: knp.sum(X, initial=X[0]), ValueError, "must be a scalar"),
        (lambda: knp.var(X, dtype=int), TypeError, "needs a float dtype"),
        (lambda: nn.Sequential([nn.relu]), TypeError, "layer 0.*nn.Activation"),
        (lambda: knp.array(["a"]), TypeError, "no arrays of dtype"),
        (lambda: knp.ones(2)[0, 0], IndexError, "cannot take 2 indices"),
        (lambda: knp.ones(2)[0.5], TypeError, "Indices must be integers"),
        (lambda: lax.add(X, X.astype("int32")), TypeError, "float32 and int32"),
        (lambda: keel.grad(knp.exp)(X), TypeError, r"float scalar, but it returned f32\[2,3\]. Reduce it"),
        (lambda: keel.grad(lambda x: (x, x))(1.0), TypeError, "has_aux=True"),
        (lambda: keel.grad(knp.exp, has_aux=True)(1.0), TypeError, r"must return a pair"),
        (lambda: keel.grad(knp.exp)(1), TypeError, "needs float arguments.*3.0 for 3"),
        (lambda: keel.grad(knp.exp, 1)(1.0), TypeError, "argnums=1, but got 1 positional"),
        (lambda: keel.grad(float)(1.0), errors.ConcretizationTypeError, "cannot become a Python number"),
        (lambda: keel.jvp(knp.exp, (X,), (X.T,)), TypeError, r"tangent of f32\[2,3\]"),
        (lambda: keel.jit(np.exp)(X), errors.TracerArrayConversionError, "keel.numpy in place of numpy"),
        (lambda: keel.jit(knp.zeros)(3), errors.TracerIntegerConversionError, "static_argnums"),
        (lambda: keel.jit(lambda x: x[x > 0])(X), errors.NonConcreteBooleanIndexError, "depend on data"),
        (lambda: keel.jit(knp.exp)("text"), TypeError, "got a str.*static_argnums"),
        (lambda: keel.jit(lambda: "text")(), TypeError, "results of jit.*'text'"),
        (lambda: keel.jit(knp.zeros, static_argnums=0)([2]), ValueError, "must be hashable"),
        (lambda: keel.jit(knp.zeros, static_argnames="size"), ValueError, "no such parameter"),
        (lambda: keel.vmap(knp.add)(X, X.T), ValueError, r"2 \(axis 0 of f32\[2,3\]\) and 3"),
        (lambda: keel.vmap(knp.add)(X, 1.0), ValueError, "in_axes=None"),
        (lambda: keel.vmap(knp.add, (0,))(X, X), ValueError, r"expected \(\*,\), but got \(\*, \*\)"),
        (lambda: keel.vmap(knp.exp, out_axes=None)(X), ValueError, "differs between examples"),
        (lambda: keel.tree.map(max, {"a": 1}, {"b": 1}), ValueError, "expected {'a': \\*}, but got {'b': \\*}"),
        (lambda: keel.tree.leaves({1: X, "a": X}), ValueError, "keys that can be sorted"),
        (lambda: keel.tree_util.register_dataclass(Pair, ["first"], []), ValueError, "each parameter of Pair once"),
        (lambda: keel.random.normal(0), TypeError, "keel.random.key"),
        (lambda: keel.random.normal(keel.random.split(keel.random.key(0))), ValueError, "Expected one key"),
        (lambda: keel.config.update("x64", True), AttributeError, "enable_x64"),
        (lambda: nn.Dense(4, 2, key=keel.random.key(0))(X), ValueError, r"4 features.*\(2, 3\)"),
        (lambda: nn.Dropout(0.5)(X, training=True), ValueError, "needs a key"),
        (lambda: nn.Dropout(1.0), ValueError, "below 1"),
        (lambda: nn.Activation("swoosh"), ValueError, "Choose from .*relu"),
        (lambda: nn.losses.squared_error(X[:, :1], X[:, 0]), ValueError, "every prediction with every target"),
        (lambda: nn.losses.cross_entropy(X, X[:, 0]), TypeError, "integer labels"),
    ],
)
def test_a_mistake_gets_an_error_that_names_its_cause(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
