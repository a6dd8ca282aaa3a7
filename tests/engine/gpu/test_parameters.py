"""Programs over more arrays than one kernel may be given."""

import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._compiler.cuda import parameters
from keel._compiler.cuda.commands import Launch
from keel._compiler.cuda.module import lower
from tests.engine.checks import assert_same


def chain(xs):
    """Each result is computed in the memory of an argument that the next one reads."""
    return [x * y + z for x, y, z in zip(xs, [*xs[1:], xs[0]], [*xs[2:], *xs[:2]], strict=True)]


PROGRAMS = {
    "sum": sum,
    "sum under a reduction": lambda xs: sum(xs).max(1),
    "norm": lambda xs: knp.sqrt(sum((x * x).sum() for x in xs)),
    "stack": lambda xs: knp.stack([sum(xs[n : n + 5]) for n in range(0, len(xs), 5)]),
    "many results": lambda xs: [xs[0] * sum(xs[n : n + 4]) for n in range(0, len(xs), 4)],
    "chain": chain,
}


def most_parameters(function, count):
    module = lower(keel.make_jaxpr(function)([keel.ShapeDtypeStruct((2, 4), "float32")] * count))
    return max(len(command.buffers) for _, command in module.commands[module.plan] if isinstance(command, Launch))


@pytest.mark.parametrize("name", ["sum", "stack", "many results"])
def test_no_kernel_has_more_than_4_kib_of_parameters(name):
    assert most_parameters(PROGRAMS[name], 700) * 8 <= 4096


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_kernel_that_is_cut_computes_the_same(name, emulated_gpus, monkeypatch):
    monkeypatch.setattr(parameters, "MOST_BUFFERS", 16)
    function, data = PROGRAMS[name], np.random.default_rng(0).standard_normal((30, 2, 4), "float32")
    with keel.default_device("cpu"):
        expected = function(list(map(knp.asarray, data)))
    assert most_parameters(function, len(data)) <= 16
    assert_same(keel.jit(lambda xs: function(xs), donate_argnums=0)(list(map(knp.asarray, data))), expected)
