import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.cases.table import KEEL, jax_library
from tests.engine.checks import assert_same

JAX = jax_library()

RNG = np.random.default_rng(0)
TREE = {"w": RNG.normal(size=(2, 3)).astype("float32"), "b": np.float32(0.5), "empty": np.zeros(0, "float32")}
X = RNG.normal(size=3).astype("float32")


def layer(m, tree, x):
    y = m.np.tanh(tree["w"] @ x + tree["b"] + tree["empty"].sum())
    return (y, {"total": y.sum() * x[0]}), x * 2


@pytest.mark.parametrize("name", ["jacfwd", "jacrev", "hessian"])
@pytest.mark.parametrize("argnums", [0, (1, 0)])
def test_pytrees_are_nested_as_in_jax(name, argnums, wrap):
    def matrix(m):
        return getattr(m, name)(lambda *args: layer(m, *args), argnums, has_aux=True)

    ours, theirs = wrap(matrix(KEEL))(TREE, knp.asarray(X)), jax.jit(matrix(JAX))(TREE, X)
    assert str(keel.tree.structure(ours)) == str(jax.tree.structure(theirs))
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    "derivative",
    [
        lambda m: m.grad(lambda z: m.np.abs(z * z + 1).sum()),
        lambda m: m.grad(lambda z: m.np.exp(z * z).sum(), holomorphic=True),
        lambda m: m.jacfwd(lambda z: z * z[0], holomorphic=True),
        lambda m: m.jacrev(lambda z: z.imag * z.real[0]),
        lambda m: lambda z: m.jacfwd(lambda x: m.np.exp(1j * x))(z.real),
    ],
)
def test_complex_derivatives_follow_the_convention_of_jax(derivative, wrap):
    z = np.array([0.5 + 0.25j, -0.75j], "complex64")
    assert_same(wrap(derivative(KEEL))(knp.asarray(z)), jax.jit(derivative(JAX))(z))


def test_integers_get_empty_gradients_when_they_are_allowed():
    gradients = keel.grad(lambda x, n: x * n, (0, 1), allow_int=True)(2.0, 3)
    assert (gradients[0], gradients[1].dtype) == (3, keel.float0)
    assert keel.jacrev(lambda n: n * knp.ones(2), allow_int=True)(3).shape == (2,)


def test_a_linear_function_can_be_transposed(wrap):
    def linear(x):
        return lax.fori_loop(0, 3, lambda i, c: c[::-1] * (i + 1), TREE["w"] @ x)

    transposed = keel.linear_transpose(linear, keel.ShapeDtypeStruct((3,), "float32"))
    assert_same(wrap(transposed)(knp.ones(2)), [keel.grad(lambda x: linear(x).sum())(X)])


def test_what_vjp_and_linearize_return_passes_through_jit():
    _, pull = keel.jit(lambda x: keel.vjp(knp.sin, x))(X)
    _, push = keel.linearize(knp.sin, X)
    assert_same(keel.jit(lambda f, g: (f(knp.ones(3)), g(knp.ones(3))))(pull, push), [np.cos(X)] * 2)


def deep(block, x):
    for _ in range(8):
        x = block(x)
    return x.sum()


def block(x):
    for _ in range(8):
        x = knp.tanh(x @ np.eye(64, dtype="float32"))
    return x


def test_a_checkpoint_trades_memory_for_arithmetic():
    x = RNG.normal(size=(256, 64)).astype("float32")
    policies = keel.checkpoint_policies
    blocks = block, keel.checkpoint(block), keel.checkpoint(block, policy=policies.dots_saveable)
    plain, saving, dots = (keel.jit(keel.grad(lambda x, b=b: deep(b, x))).lower(x).compile() for b in blocks)
    assert saving.workspace_bytes < plain.workspace_bytes / 3
    assert saving.cost_analysis()["flops"] > 1.3 * plain.cost_analysis()["flops"] > 1.2 * dots.cost_analysis()["flops"]
    assert_same([saving(x), dots(x)], [plain(x)] * 2)


def test_outside_jit_a_checkpoint_keeps_only_its_arguments():
    x = knp.ones((4, 64))
    _, pull = keel.vjp(keel.checkpoint(lambda x: knp.sin(knp.sin(x))), x)
    assert [residual is x for residual in keel.tree.leaves(pull)] == [True]
