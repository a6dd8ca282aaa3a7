import linecache

import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._compiler.inline import inline
from keel._core.program import programs_in
from tests.engine.passes.programs import normal, simplified

W, ROWS = normal(4, 4), normal(5, 3, 4)


def layer(w, x):
    product = x @ w
    wave = knp.sin(product)
    return nn.relu(wave)


def recurrence(w, rows, step=layer):
    last, _ = lax.scan(lambda h, x: (step(w, h + x), None), rows[0], rows)
    return last


def sources(program):
    """(primitive, the first word of its line) for all equations, nested ones too."""
    found = set()
    for equation in program.equations:
        file, number = equation.line.rsplit(":", 1)
        assert file == __file__
        found.add((equation.primitive.name, linecache.getline(file, int(number)).split()[0]))
        found = found.union(*(sources(inline(held)[0]) for held in programs_in(equation.params)))
    return found


def gradient(function):
    return keel.grad(lambda w, x: function(w, x).sum(), (0, 1))


FUNCTIONS = {
    "plain": layer,
    "jit": keel.jit(layer),
    "vmap": keel.vmap(keel.jit(layer), (None, 0)),
    "checkpoint": keel.checkpoint(layer),
    "cond": lambda w, x: lax.cond(w[0, 0] > 0, layer, lambda w, x: x, w, x),
    "scan": recurrence,
    "jit in scan": lambda w, x: recurrence(w, x, keel.jit(layer)),
}


@pytest.mark.parametrize("transform", [lambda f: f, gradient], ids=["value", "gradient"])
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_an_operation_and_its_derivative_keep_the_users_line(function, transform):
    found = sources(simplified(transform(function), W, ROWS))
    assert {word for name, word in found if name == "dot_general"} == {"product"}
    assert {word for name, word in found if name in ("sin", "cos")} == {"wave"}
    assert {word for name, word in found if name == "scan"} <= {"last,"}


def test_a_backward_operation_has_the_line_of_its_forward_one():
    assert sources(simplified(gradient(layer), W, ROWS)) >= {("mul", "wave"), ("select", "return")}


def test_a_library_function_under_jit_has_the_line_of_each_call():
    shared = keel.jit(knp.tanh)

    def twice(x):
        first = shared(x)
        second = shared(first)
        return first, second

    assert sources(simplified(twice, W)) == {("tanh", "first"), ("tanh", "second")}
