"""The mistakes that every new user makes. Each error starts with the user's line, and gives a remedy."""

import numpy as np
import pytest

import keel
from keel import errors, lax
from keel import numpy as knp

X = knp.ones((2, 3))
KEPT = []


def leaked():
    keel.jit(KEPT.append)(X)
    return KEPT.pop()


def scan_of(step, init, xs=X):
    return lambda: lax.scan(step, init, xs)


def growing(value):
    return lax.while_loop(lambda x: x.sum() < 9, lambda x: knp.concatenate([x, x]), value)


MISTAKES = {
    "if": (lambda: keel.jit(lambda x: 1 if x else 0)(1), errors.TracerBoolConversionError, "keel.lax.cond"),
    "if under vmap": (lambda: keel.vmap(lambda x: x or 1)(X[0]), errors.TracerBoolConversionError, "keel.numpy.where"),
    "range": (lambda: keel.jit(lambda n: range(n))(1), errors.TracerIntegerConversionError, "keel.lax.fori_loop"),
    "assignment": (lambda: X.__setitem__(0, 1), TypeError, r"x.at\[index\].set\(value\)"),
    "deletion": (lambda: X.__delitem__(0), TypeError, "keel.numpy.delete"),
    "leak": (lambda: leaked() + 1, errors.UnexpectedTracerError, "must return what it computes"),
    "mask": (lambda: keel.jit(lambda x: x[x > 0])(X), errors.NonConcreteBooleanIndexError, "keel.numpy.where"),
    "size": (lambda: keel.jit(lambda n: knp.zeros(n))(1), errors.TracerIntegerConversionError, "static_argnums"),
    "arange": (lambda: keel.jit(lambda n: knp.arange(n))(1), errors.ConcretizationTypeError, "Use Python numbers"),
    "nonzero": (lambda: keel.jit(lambda x: knp.nonzero(x))(X), errors.ConcretizationTypeError, "size"),
    "unique": (lambda: keel.jit(lambda x: knp.unique(x))(X), errors.ConcretizationTypeError, "size"),
    "slice": (lambda: keel.jit(lambda n: X[:n])(1), errors.TracerIntegerConversionError, "dynamic_slice"),
    "gradient of an array": (lambda: keel.grad(knp.sin)(X), TypeError, "Reduce it with sum"),
    "gradient of a tuple": (lambda: keel.grad(lambda x: (x, x))(1.0), TypeError, "has_aux=True"),
    "gradient of an integer": (lambda: keel.grad(knp.argmax)(X), TypeError, "Compute it in floats"),
    "gradient of a complex": (lambda: keel.grad(lambda x: x * 1j)(1.0), TypeError, "holomorphic=True"),
    "gradient by an integer": (lambda: keel.grad(len)({"w": X, "n": 1}), TypeError, r"at \['n'\]. Write 3.0 for 3"),
    "Jacobian by an integer": (lambda: keel.jacfwd(knp.sin)(1), TypeError, "Write 3.0 for 3"),
    "broadcast": (lambda: X + X.T, ValueError, r"\(2, 3\) and \(3, 2\).*or reshape"),
    "broadcast_to": (lambda: knp.broadcast_to(X, (2, 4)), ValueError, "or reshape"),
    "product": (lambda: X @ X, TypeError, "Transpose or reshape"),
    "product under jit and vmap": (lambda: keel.jit(keel.vmap(lambda x: x @ X))(X), TypeError, r"\(3,\) and \(2, 3\)"),
    "reshape": (lambda: X.reshape(4, 2), TypeError, "Write -1"),
    "reshape with -1": (lambda: X.reshape(4, -1), TypeError, "has 6 elements"),
    "concatenate": (lambda: knp.concatenate([X, X.T]), TypeError, "or pad them"),
    "stack": (lambda: knp.stack([X, X.T]), ValueError, "one shape"),
    "axis": (lambda: X.sum(2), ValueError, "from -2 to 1"),
    "einsum": (lambda: knp.einsum("ij,jk", X, X), ValueError, "'j'"),
    "update": (lambda: X.at[0].set(X.T), ValueError, r"\(3, 2\)"),
    "mapped sizes": (lambda: keel.vmap(knp.add)(X, X.T), ValueError, "in_axes=None"),
    "carry's shape": (
        lambda: growing(X),
        TypeError,
        r"carry is f32\[2,3\] before a pass and f32\[4,3\].*\.at\[index\]",
    ),
    "carry's dtype": (
        scan_of(lambda c, x: ({"n": c["n"] + x[0]}, None), {"n": knp.zeros((), int)}),
        TypeError,
        r"carry\['n'\] is i32\[\] before a pass and f32\[\] after it. Convert one with .astype",
    ),
    "carry of fori_loop": (lambda: lax.fori_loop(0, 2, lambda i, c: X, X[0]), TypeError, r"carry is f32\[3\] before"),
    "carry's structure": (scan_of(lambda c, x: ([c], None), 0.0), TypeError, "Use the same containers"),
    "no pair": (scan_of(lambda c, x: c, 0.0), TypeError, r"Return \(carry, None\)"),
    "lengths": (scan_of(lambda c, x: (c, x), 0, (X, X.T)), ValueError, r"2 \(xs\[0\]\) and 3 \(xs\[1\]\)"),
    "branches": (lambda: lax.cond(True, lambda: X, lambda: X.T), TypeError, r"f32\[3,2\] from false_fun.*or pad"),
    "many conditions": (lambda: lax.cond(X > 0, int, int), TypeError, r"\.any\(\)"),
    "many tests": (lambda: lax.while_loop(lambda x: x > 0, abs, X), TypeError, r"\.any\(\)"),
    "reverse through while": (
        lambda: keel.grad(lambda x: lax.while_loop(lambda v: v < 9, knp.exp, x))(1.0),
        ValueError,
        "Use scan",
    ),
    "no such axis": (lambda: lax.psum(X, "batch"), NameError, r"vmap\(f, axis_name='batch'\)"),
    "NumPy": (lambda: keel.jit(lambda x: np.asarray(x))(X), errors.TracerArrayConversionError, "Call keel.numpy"),
    "NumPy's Python": (lambda: keel.jit(lambda x: np.tile(x, 2))(X), errors.TracerArrayConversionError, "keel.numpy"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_the_error_names_the_line_and_the_remedy(name):
    mistake, error, remedy = MISTAKES[name]
    with pytest.raises(error, match=remedy) as caught:
        mistake()
    ours = [entry for entry in caught.traceback if str(entry.path) == __file__]
    assert str(caught.value).startswith(f"{__file__}:{ours[-1].lineno + 1}: ")
    assert str(caught.value).count(f"{__file__}:{ours[-1].lineno + 1}: ") == 1


def test_an_error_of_the_users_own_is_left_as_it_is():
    def step(carry, row):
        raise ValueError("mine")

    with pytest.raises(ValueError, match=r"^mine$"):
        lax.scan(step, 0, X)
