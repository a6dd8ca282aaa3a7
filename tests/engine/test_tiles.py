"""Products, convolutions and transpositions at ragged sizes, planned for each kind of processor."""

import itertools
import re

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from keel._compiler.cpu.module import render
from keel._core.loops import Packing, Product
from tests.engine.checks import assert_same
from tests.engine.guarded import MACHINES, check_guarded

every_machine = pytest.mark.parametrize(
    "machine",
    [pytest.param(m, id=name, marks=[pytest.mark.slow] * (name in ("SSE2", "NEON"))) for name, m in MACHINES.items()],
)


def whole_numbers(*shapes, dtype="float32"):
    """Their products and sums are exact in any order."""
    rng = np.random.default_rng(0)
    return [rng.integers(-3, 4, shape).astype(dtype) for shape in shapes]


def steps_of(plan, kind):
    return [step for step in plan.steps if isinstance(step, kind)]


PRODUCTS = {
    "one tile and a bit": ("ik,kj->ij", (7, 9), (9, 19)),
    "narrow": ("ik,kj->ij", (37, 67), (67, 3)),
    "packed ahead": ("ik,kj->ij", (203, 331), (331, 131)),
    "shared by columns": ("ik,kj->ij", (37, 401), (401, 211)),
    "a few rows of a large matrix": ("ik,kj->ij", (3, 401), (401, 211)),
    "a vector": ("k,kj->j", (401,), (401, 211)),
    "right transposed": ("ik,jk->ij", (37, 401), (211, 401)),
    "both transposed": ("ki,jk->ij", (45, 211), (29, 45)),
    "shared by terms": ("ki,kj->ij", (1801, 29), (1801, 71)),
    "left transposed, and staged": ("ki,kj->ij", (331, 211), (331, 131)),
    "rows a page apart": ("ik,kj->ij", (37, 1024), (1024, 531)),
    "too large for the cache": ("ik,kj->ij", (197, 701), (701, 757)),
    "batched": ("bqhd,bkhd->bhqk", (5, 11, 3, 29), (5, 13, 3, 29)),
    "columns of two axes": ("td,hdk->thk", (37, 21), (3, 21, 11)),
    "terms of two axes": ("aib,bja->ij", (5, 23, 7), (7, 19, 5)),
}


@every_machine
@pytest.mark.parametrize("case", PRODUCTS)
def test_a_product_stays_inside_its_arrays(case, machine):
    spec, *shapes = PRODUCTS[case]
    multiply = knp.matmul if case == "a vector" else lambda x, y: knp.einsum(spec, x, y)
    plan = check_guarded(multiply, whole_numbers(*shapes), machine, 0)
    assert steps_of(plan, Product)


@pytest.mark.slow
@every_machine
@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
@pytest.mark.parametrize("spec", ["ik,kj->ij", "ki,kj->ij", "ik,jk->ij"])
def test_every_remainder_of_a_tile_is_right(spec, dtype, machine, x64):
    for n in range(1, 18):
        sizes = {"i": 12 + n, "j": 5 * n - 3, "k": 22 + 19 * n}
        shapes = [[sizes[letter] for letter in side] for side in spec[:5].split(",")]
        check_guarded(lambda x, y: knp.einsum(spec, x, y), whole_numbers(*shapes, dtype=dtype), machine, 0)


@every_machine
@pytest.mark.parametrize(
    ("stride", "padding", "layout"),
    [
        (1, "SAME", ("NHWC", "HWIO", "NHWC")),
        (2, "SAME", ("NCHW", "OIHW", "NCHW")),
        (3, "VALID", ("NHWC", "OHWI", "NHWC")),
    ],
)
def test_a_convolution_and_both_gradients_stay_inside_their_arrays(stride, padding, layout, machine):
    sizes = {"N": 5, "H": 13, "W": 11, "C": 19}, {"H": 3, "W": 4, "I": 19, "O": 21}

    def all_three(x, w):
        y, pull = keel.vjp(
            lambda x, w: lax.conv_general_dilated(x, w, (stride, stride), padding, None, None, layout), x, w
        )
        return y, pull(knp.sign(y))

    shapes = [[size[letter] for letter in letters] for size, letters in zip(sizes, layout, strict=False)]
    check_guarded(all_three, whole_numbers(*shapes), machine, 0)


def test_a_dilated_input_gives_the_same_by_phases():
    x, w = whole_numbers((2, 5, 3), (3, 3, 2))

    def convolutions(x, w):
        cases = itertools.product([2, 3, 4], [1, 3], [(0, 0), (2, 5), (-3, 1), (6, -2)])
        layout = "NWC", "WIO", "NWC"
        return [lax.conv_general_dilated(x, w[:n], (1,), [ends], (apart,), None, layout) for apart, n, ends in cases]

    assert_same(keel.jit(convolutions)(x, w), convolutions(x, w), 0)


def test_a_convolution_makes_no_matrix_of_patches():
    x, w = keel.ShapeDtypeStruct((16, 32, 40, 40), "float32"), keel.ShapeDtypeStruct((32, 32, 5, 5), "float32")
    compiled = keel.jit(lambda x, w: lax.conv(x, w, (1, 1), "SAME")).lower(x, w).compile()
    assert compiled.workspace_bytes < 3 * 4 * x.size


@every_machine
@pytest.mark.parametrize(
    ("function", "shape", "dtype"),
    [
        (lambda x: x.T, (203, 37), "float32"),
        (lambda x: x.T[:, ::-1] + 1, (61, 211), "int32"),
        (lambda x: x.transpose(0, 2, 1) * 2, (5, 99, 9), "float64"),
        (lambda x: x.transpose(2, 1, 0), (19, 7, 43), "float32"),
    ],
)
def test_a_transposition_goes_by_squares(function, shape, dtype, machine, x64):
    plan = check_guarded(function, [np.arange(np.prod(shape), dtype=dtype).reshape(shape)], machine, 0)
    assert [step.panel for step in steps_of(plan, Packing)] == [0]


def test_nan_and_infinity_reach_only_their_own_results():
    x, y = whole_numbers((37, 45), (45, 203))
    x[36, 44], x[5, 0], y[44, 202], y[0, 7] = np.nan, np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(keel.jit(knp.matmul)(x, y), (x[:, :, None] * y).sum(1))


def test_a_long_product_stays_accurate():
    x = np.full((400_003, 9), 0.1, "float32")
    np.testing.assert_allclose(keel.jit(lambda x: x.T @ x)(x), x.astype("float64").T @ x, rtol=2e-5)


def test_a_loop_packs_its_weights_once():
    def recur(w, xs):
        return lax.scan(lambda h, x: (knp.sign(h @ w.T + x), None), xs[0], xs)[0]

    plan = check_guarded(recur, whole_numbers((131, 131), (4, 37, 131)), MACHINES["AVX2"], 0)
    (body,) = plan.steps[-1].action.plans
    assert [type(step) for band in body.bands if band.once for step in band.steps] == [Packing]


@pytest.mark.parametrize("test_has_temporaries", [False, True])
def test_a_while_loop_keeps_its_packed_weights_between_passes(test_has_temporaries):
    def iterate(w, h):
        def goes_on(state):
            n, h = state
            return n + (knp.abs(h.T @ h).min() < 0 if test_has_temporaries else 0) < 3

        return lax.while_loop(goes_on, lambda state: (state[0] + 1, knp.sign(state[1] @ w.T)), (0, h))[1]

    w, h = whole_numbers((131, 131), (37, 131))
    expected = np.sign(np.sign(np.sign(h @ w.T) @ w.T) @ w.T)
    np.testing.assert_array_equal(keel.jit(iterate)(w, h), expected)


def test_a_large_gradient_takes_no_copy_for_each_of_many_threads():
    x = keel.ShapeDtypeStruct((16384, 4096), "float32")
    with keel.config.overriding("cpu_threads", 64):
        assert keel.jit(lambda x, y: x.T @ y).lower(x, x).compile().workspace_bytes < 2 * 4 * x.size


@every_machine
@pytest.mark.parametrize("rows", [2, 19])
def test_a_product_needs_little_of_a_threads_stack(rows, machine):
    plan = check_guarded(lambda x, y: x @ y.T, whole_numbers((rows, 640), (448, 640)), machine, 0)
    for function in render(plan, machine).text.split("define "):
        assert sum(map(int, re.findall(r"alloca \[(\d+) x i8\]", function))) < 48 << 10
