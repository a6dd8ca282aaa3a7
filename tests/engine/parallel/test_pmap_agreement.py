"""`pmap` against `vmap` over the same named axis, alone and under other transformations, and against JAX's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from tests.engine.parallel.programs import COLLECTIVES, RING, value_and_gradients, values


def assert_close(actual, expected):
    assert keel.tree.structure(actual) == keel.tree.structure(expected)
    for ours, theirs in zip(keel.tree.leaves(actual), keel.tree.leaves(expected), strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=2e-5, atol=2e-5, strict=True)


@pytest.mark.parametrize("name", COLLECTIVES)
def test_pmap_agrees_with_vmap_in_values_and_gradients(name):
    assert_close(*(value_and_gradients(keel, mapper, COLLECTIVES[name]) for mapper in (keel.pmap, keel.vmap)))


JAX_SCRIPT = """
import sys, jax, numpy
from tests.engine.parallel.programs import COLLECTIVES, value_and_gradients
found = {}
for name, collective in COLLECTIVES.items():
    # JAX cannot differentiate these.
    differentiated = name not in ("pmax", "pmin", "all_to_all") and "groups" not in name
    for n, array in enumerate(value_and_gradients(jax, jax.pmap, collective, differentiated)):
        found[f"{name}:{n}"] = array
numpy.savez(sys.argv[1], **found)
"""


@pytest.mark.slow
def test_pmap_agrees_with_jaxs_pmap(tmp_path):
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-c", JAX_SCRIPT, tmp_path / "jax.npz"]
    subprocess.run(command, env=environment, cwd=Path(__file__).parents[3], check=True)
    ours = {name: value_and_gradients(keel, keel.pmap, collective) for name, collective in COLLECTIVES.items()}
    with np.load(tmp_path / "jax.npz") as theirs:
        assert len(theirs) > 3 * len(COLLECTIVES)
        for key, expected in theirs.items():
            name, n = key.split(":")
            np.testing.assert_allclose(ours[name][int(n)], expected, rtol=2e-5, atol=2e-5, err_msg=key)


def normalised(x):
    return knp.tanh(x) / lax.psum(x * x + 1, "i") + lax.ppermute(x, "i", RING) ** 2


def total(function):
    return lambda x: knp.sin(function(x)).sum()


def closing_over_a_tracer(m, x):
    return keel.grad(lambda w: m(lambda row: normalised(row * w), axis_name="i")(x).sum())(x[0])


def custom_rule_with_a_collective(m, x):
    @keel.custom_vjp
    def averaged_gradient(x):
        return x

    averaged_gradient.defvjp(lambda x: (x, None), lambda _, ct: (lax.pmean(ct, "i"),))
    return keel.grad(total(m(lambda x: knp.exp(averaged_gradient(x)), axis_name="i")))(x)


def ring_in_a_loop(x):
    return lax.scan(lambda carry, _: (knp.sin(lax.ppermute(carry, "i", RING)) + x, carry.sum()), x, None, length=3)[0]


def scan_around(m, x):
    return lax.scan(lambda carry, _: (m(normalised, axis_name="i")(carry), None), x, None, length=3)[0]


def while_in_step(x):
    return lax.while_loop(lambda y: lax.pmax(abs(y).max(), "i") < 5, lambda y: y * 2, x)


def unused_results(m, x):
    both = m(lambda x, y: (normalised(x), lax.psum(y, "i")), axis_name="i")
    return keel.jit(keel.grad(lambda x: both(x, x * 2)[1].sum() ** 2))(x)


def of(m, function=normalised, **axes):
    return m(function, axis_name="i", **axes)


COMPOSITIONS = {
    "jit around": lambda m, x: keel.jit(lambda x: of(m)(x + 1) * 2)(x),
    "jit inside": lambda m, x: of(m, keel.jit(normalised))(x),
    "jvp": lambda m, x: keel.jvp(of(m), (x,), (x[::-1],)),
    "jit of grad": lambda m, x: keel.jit(keel.grad(total(of(m))))(x),
    "grad of jit": lambda m, x: keel.grad(total(keel.jit(of(m))))(x),
    "hessian": lambda m, x: keel.hessian(total(of(m)))(x),
    "grad of grad": lambda m, x: keel.grad(total(keel.grad(total(of(m)))))(x),
    "grad around and inside": lambda m, x: keel.grad(total(of(m, keel.grad(total(normalised)))))(x),
    "linearize": lambda m, x: keel.linearize(of(m), x)[1](x[::-1]),
    "other axes": lambda m, x: keel.value_and_grad(total(of(m, in_axes=1, out_axes=-1)))(x.T),
    "a shared result": lambda m, x: keel.value_and_grad(total(of(m, lambda x: lax.pmean(x**2, "i"), out_axes=None)))(x),
    "vmap inside": lambda m, x: of(m, keel.vmap(normalised))(x),
    "both axes, vmap inside": lambda m, x: of(m, keel.vmap(lambda x: x / lax.psum(x * x, ("i", "j")), axis_name="j"))(
        x
    ),
    "both axes, vmap around": lambda m, x: keel.vmap(of(m, lambda x: x / lax.psum(x * x, ("i", "j"))), 1, 0, "j")(x),
    "only the outer axis": lambda m, x: keel.vmap(
        lambda: of(m, lambda x: x * lax.axis_index("j"))(x), axis_name="j", axis_size=2
    )(),
    "one name twice": lambda m, x: keel.vmap(lambda x: lax.pmax(of(m)(x), "i") + x, 1, 0, "i")(x),
    "a closed-over tracer": closing_over_a_tracer,
    "a closed-over example": lambda m, x: keel.vmap(lambda w: of(m, lambda row: normalised(row * w))(x))(x),
    "a custom rule": custom_rule_with_a_collective,
    "checkpoint around": lambda m, x: keel.grad(total(keel.checkpoint(of(m))))(x),
    "checkpoint inside": lambda m, x: keel.grad(total(of(m, keel.checkpoint(normalised))))(x),
    "scan inside": lambda m, x: keel.value_and_grad(total(of(m, ring_in_a_loop)))(x),
    "scan around": lambda m, x: keel.value_and_grad(total(lambda x: scan_around(m, x)))(x),
    "while inside": lambda m, x: of(m, while_in_step)(x),
    "cond around": lambda m, x: keel.grad(total(lambda x: lax.cond(x.sum() < 99, of(m), knp.cos, x)))(x),
    "a branch for each device": lambda m, x: of(m, lambda x: lax.cond(x[0] > 0, knp.sin, knp.cos, x))(x),
    "unused results": unused_results,
    "constant results": lambda m, x: keel.jvp(of(m, lambda x: (1.5, lax.axis_index("i") + 0.0, x)), (x,), (x,)),
}


@pytest.mark.parametrize("name", COMPOSITIONS)
def test_pmap_composes_as_vmap_does(name):
    x = knp.asarray(values(4, 3))
    assert_close(COMPOSITIONS[name](keel.pmap, x), COMPOSITIONS[name](keel.vmap, x))


@pytest.mark.parametrize("batch", [0, 1, 2])
@pytest.mark.parametrize(("mapped", "stacked"), [(0, 1), (1, 0)])
def test_vmap_of_pmap_keeps_every_axis_apart(batch, mapped, stacked):
    x = np.moveaxis(np.moveaxis(values(2, 4, 3), 1, 1 + mapped), 0, batch)
    ours, expected = (keel.vmap(of(m, in_axes=mapped, out_axes=stacked), batch)(x) for m in (keel.pmap, keel.vmap))
    assert_close(ours, expected)


def test_keys_trees_and_keywords_are_mapped_as_by_vmap():
    def draw(keys, settings, *, shift):
        key, other = keel.random.split(keys)
        return {"noise": keel.random.normal(key, (3,)) * settings["scale"] + settings["offset"] + shift}, other

    keys, axes = (
        keel.random.split(keel.random.key(0), 4),
        {"in_axes": (0, {"scale": 1, "offset": None}), "out_axes": -1},
    )
    settings = {"scale": values(3, 4), "offset": 2.0}
    assert_close(*(m(draw, **axes)(keys, settings, shift=values(4)) for m in (keel.pmap, keel.vmap)))


def test_an_integers_tangent_keeps_its_shape():
    gradient = keel.grad(lambda x, n: (x * n).sum(), argnums=(0, 1), allow_int=True)
    of_x, of_n = keel.pmap(gradient)(values(4, 3), np.ones((4, 3), np.int32))
    assert (of_n.shape, of_n.dtype, of_x.shape) == ((4, 3), keel.float0, (4, 3))
    assert keel.pmap(lambda x, n: x * n.shape[0])(knp.ones(4), of_n).tolist() == [3] * 4
