"""Operations outside `jit` on a GPU: their values, and how little they compile."""

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from keel._cuda import runtime
from keel.extend import Primitive
from tests.engine.gpu import fake_cuda

X = np.linspace(-1, 2, 12, dtype="float32").reshape(4, 3)


@pytest.fixture(autouse=True)
def compiled(emulated_gpus, monkeypatch):
    """The programs that are compiled for a GPU during the test."""
    programs, compile = [], runtime.Gpu.compile

    def counting(gpu, program, donated=()):
        programs.append(program)
        return compile(gpu, program, donated)

    monkeypatch.setattr(runtime.Gpu, "compile", counting)
    return programs


def check(function, *arguments):
    found = function(*keel.device_put(arguments))
    with keel.default_device("cpu"):
        expected = function(*keel.device_put(arguments))
    for ours, theirs in zip(keel.tree.leaves(found), keel.tree.leaves(expected), strict=True):
        assert (ours.device, ours.weak_type) == (keel.devices()[0], theirs.weak_type)
        np.testing.assert_allclose(ours, theirs, rtol=2e-5, atol=1e-6, strict=True)


def test_arithmetic_on_floats_compiles_nothing_even_with_broadcasting(compiled):
    check(lambda x, row: [knp.tanh(x * 0.5 - row) / knp.exp(x), x > row, 2 + x.reshape(4, 1, 3) * x], X, X[0])
    assert not compiled


def test_small_arrays_are_made_and_scalars_computed_without_a_kernel(compiled):
    launches = fake_cuda.counts["launches"]
    check(lambda x: [knp.eye(3), knp.linspace(0, 1, 5), knp.zeros_like(x), knp.exp(1.0) + 2, keel.random.key(3)], X)
    assert (compiled, fake_cuda.counts["launches"]) == ([], launches)


def test_reshaping_shares_the_memory():
    x = knp.asarray(X)
    views = [x.reshape(-1), x[None], x.reshape(1, 12).T, x.view("int32"), lax.stop_gradient(x)]
    assert {view.unsafe_buffer_pointer() for view in views} == {x.unsafe_buffer_pointer()}
    np.testing.assert_array_equal(views[3], X.view("int32"), strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: x[n],
        lambda x, n: x.at[n].set(n / 2),
        lambda x, n: x.at[n, 1:].add(n + 1),
        lambda x, n: knp.where(x > n / 4, x, n + 0.5),
        lambda x, n: keel.nn.softmax(x * n),
        lambda x, n: keel.random.normal(keel.random.key(n), x.shape),
    ],
)
def test_a_call_compiles_once_whatever_its_numbers(compiled, function):
    for n in range(4):
        check(lambda x, n=n: function(x, n), X)
    assert len(compiled) <= 1


def test_a_mistake_is_explained_as_on_the_cpu():
    def message(x):
        with pytest.raises(ValueError, match=r"test_eager_on_gpus.py:\d+: Axis 5 is out of bounds") as caught:
            knp.sum(x, 5)
        assert caught.value.__context__ is None
        return str(caught.value)

    with keel.default_device("cpu"):
        expected = message(X)
    assert message(knp.asarray(X)) == message(X) == expected


def test_a_loop_outside_jit_compiles_once(compiled):
    for _ in range(2):
        check(lambda x: lax.scan(lambda total, row: (total + row, total * row), x[0] * 0, x), X)
    assert sum(equation.primitive.name == "scan" for program in compiled for equation in program.equations) == 1


def test_what_only_the_host_can_do_goes_there_and_back():
    check(lambda x: [knp.sort(x, 0), knp.nonzero(x > 0), knp.linalg.inv(x[1:] + knp.eye(3))], X)


def test_transformations_outside_jit_run_on_the_gpu():
    def loss(x):
        bent = lax.cond(x.sum() > 0, keel.checkpoint(knp.sin), knp.cos, x)
        return keel.jit(knp.vdot)(bent, x)

    check(keel.value_and_grad(loss), X)


def test_the_compiler_folds_constants_and_callbacks_compute_on_the_cpu(compiled):
    seen = []

    def callback(x):
        seen.append((doubled := knp.stack([x, x]).sum(0)).device.platform)
        return doubled

    result = keel.jit(lambda x: keel.pure_callback(callback, x, x) * knp.sqrt(knp.full(x.shape, 4.0)))(X)
    np.testing.assert_array_equal(result, 4 * X)
    assert (seen, len(compiled)) == (["cpu"], 1)


def negation(**kernels):
    primitive = Primitive("negation")
    primitive.def_abstract_eval(lambda x: x)
    for platform, kernel in kernels.items():
        primitive.def_kernel(kernel, platform)
    return primitive


def test_a_users_primitive_runs_the_kernel_of_the_device(wrap):
    import cupy

    def on_gpu(x):
        result = cupy.ndarray(x.shape, x.dtype)
        cupy.negative(x, out=result)
        return result

    both = negation(cpu=lambda x: np.zeros_like(x), gpu=on_gpu)
    for device in keel.devices():
        result = wrap(lambda x: both.bind(x + 1))(keel.device_put(X, device))
        assert (result.device, result.tolist()) == (device, (-(X + 1)).tolist())
    assert not np.any(wrap(both.bind)(keel.device_put(X, keel.devices("cpu")[0])))
    np.testing.assert_array_equal(wrap(negation(cpu=np.negative).bind)(knp.asarray(X)), -X)


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        (lambda x: x.get(), TypeError, "must give CuPy arrays, not a ndarray"),
        (lambda x: x[:2], RuntimeError, r"computed f32\[2,3\] on GPU 0, but its type rule says f32\[4,3\]"),
    ],
)
def test_a_gpu_kernel_that_gives_the_wrong_thing_is_refused(wrap, kernel, error, message):
    with pytest.raises(error, match=message):
        wrap(negation(gpu=kernel).bind)(knp.asarray(X))
