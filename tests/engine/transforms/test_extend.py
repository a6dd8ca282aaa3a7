import numpy as np
import pytest

import keel
from keel import extend, lax
from keel import numpy as knp
from tests.engine.checks import assert_same, check_derivatives, kernel_count

X = np.arange(6.0, dtype="float32").reshape(2, 3)


def running_sum():
    primitive = extend.Primitive("add")  # A name that keel uses too.
    primitive.def_abstract_eval(lambda x, backwards: x)

    @primitive.def_kernel
    def kernel(x, *, backwards):
        return np.cumsum(x[..., ::-1], -1)[..., ::-1] if backwards else np.cumsum(x, -1, "float64")

    primitive.def_kernel(lambda x, backwards: 1 / 0, platform="gpu")
    primitive.def_jvp(lambda xs, ts, **params: (primitive.bind(*xs, **params), primitive.bind(*ts, **params)))
    primitive.def_transpose(lambda ct, x, backwards: [primitive.bind(ct, backwards=not backwards)])
    primitive.def_batching(lambda xs, axes, **params: (primitive.bind(knp.moveaxis(xs[0], axes[0], 0), **params), 0))
    return primitive


def test_a_new_primitive_composes_with_every_transformation(wrap):
    primitive = running_sum()

    def everything(total):
        def loss(x):
            return lax.fori_loop(0, 2, lambda i, c: knp.sin(total(c)), x).sum()

        return keel.vmap(keel.hessian(keel.jit(loss)))

    assert_same(wrap(everything(lambda x: primitive.bind(x, backwards=False)))(X), everything(knp.cumsum)(X), 1e-4)


def test_its_derivatives_equal_finite_differences(x64):
    primitive = running_sum()
    check_derivatives(lambda x: primitive.bind(knp.sin(x), backwards=True) ** 2, [X.astype("float64")], 2)


def test_a_lowering_fuses_and_may_have_several_results(wrap):
    primitive = extend.Primitive("polar", multiple_results=True)
    primitive.def_abstract_eval(lambda angle: [angle, angle])
    primitive.def_lowering(lambda angle: [knp.cos(angle), knp.sin(angle) * np.ones(3, "float32")])
    assert_same(wrap(lambda x: primitive.bind(x + 1))(X), [np.cos(X + 1), np.sin(X + 1)])
    assert kernel_count(lambda x: primitive.bind(x + 1), X) == 1


def doubling(**rules):
    primitive = extend.Primitive("double")
    for name, rule in ({"abstract_eval": lambda x: x, "impl": lambda x: x * 2} | rules).items():
        getattr(primitive, f"def_{name}")(rule)
    return primitive.bind


def overwrite(x):
    x *= 2
    return x


LINEAR = doubling(jvp=lambda xs, ts: (LINEAR(*xs), LINEAR(*ts)))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (extend.Primitive("bare").bind, NotImplementedError, "rule for bare. Give it one with def_abstract_eval"),
        (keel.jacfwd(doubling()), NotImplementedError, "def_jvp"),
        (keel.jacrev(LINEAR), NotImplementedError, "reverse mode needs a rule for double.*def_transpose"),
        (keel.vmap(doubling()), NotImplementedError, "def_batching"),
        (doubling(impl=lambda x: x[:1]), RuntimeError, r"shape \(1, 3\), but its type rule says f32\[2,3\]"),
        (doubling(impl=overwrite), ValueError, "read-only"),
        (keel.vmap(doubling(batching=lambda xs, at: (xs[0], 1))), TypeError, r"gave f32\[2,3\], where f32\[3,2\]"),
        (lambda x: doubling()(x, sizes=[1]), TypeError, "must be hashable"),
    ],
)
def test_a_missing_or_faulty_rule_is_named(mistake, error, message, wrap):
    with pytest.raises(error, match=message):
        wrap(mistake)(X)


def test_a_new_primitive_is_not_exported_as_the_one_whose_name_it_has():
    primitive = running_sum()
    with pytest.raises(keel.export.ExportError, match="uses add, which the stored format cannot hold"):
        keel.export.export(lambda x: primitive.bind(x, backwards=False), keel.ShapeDtypeStruct((3,), "float32"))
