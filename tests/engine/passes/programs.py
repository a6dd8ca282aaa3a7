"""Looking at a function after the passes over its tensor program."""

from collections import Counter

import numpy as np

import keel
from keel._compiler.inline import inline
from keel._compiler.simplify import simplify
from keel._core.program import verify


def simplified(function, *args):
    return verify(simplify(inline(keel.jit(function).lower(*args)._traced.program)[0]))


def names(program):
    return Counter(equation.primitive.name for equation in program.equations)


def loops(program):
    return [equation for equation in program.equations if equation.primitive.name in ("scan", "while")]


def normal(*shape):
    return np.random.default_rng([len(shape), *shape]).normal(0, 0.5, shape).astype("float32")
