"""Which device holds an array, and which runs an operation."""

import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel._cuda import runtime

X = np.arange(6, dtype="float32").reshape(2, 3)


@pytest.fixture
def places(emulated_gpus):
    return *keel.devices(), keel.devices("cpu")[0]


def where(x):
    return x.device, x.committed


def test_without_a_gpu_the_cpu_is_the_only_device_and_cupy_is_never_imported():
    code = (
        "import sys, keel, keel.numpy as knp\n"
        "x = keel.jit(knp.tanh)(keel.device_put(knp.ones(3) + 1))\n"
        "print(keel.devices(), x.device, x.device.memory_stats(), [m for m in sys.modules if 'cupy' in m])\n"
        "keel.devices('gpu')"
    )
    prelude = "import os; os.environ['CUDA_VISIBLE_DEVICES'] = ''\n"
    done = subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True, check=False)
    assert done.stdout == "[CpuDevice(id=0)] cpu:0 None []\n"
    assert "no devices of the platform 'gpu': it sees no NVIDIA GPU" in done.stderr


def test_work_does_not_fall_back_on_the_cpu_where_a_gpu_was_demanded(monkeypatch, setting):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(runtime, "_found", None)
    setting("platforms", "cuda")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="is 'cuda', but keel sees no NVIDIA GPU"):
            knp.ones(2)
    setting("platforms", "cuda,cpu")
    assert knp.ones(2).device.platform == "cpu"


def test_the_gpus_are_listed_and_the_first_is_the_default(places):
    first, second, cpu = places
    assert keel.devices("gpu") == keel.devices("cuda") == keel.local_devices() == [first, second]
    assert (keel.default_backend(), keel.device_count(), keel.device_count("cpu")) == ("gpu", 2, 1)
    assert (repr(second), str(second), second.platform, second.id) == ("CudaDevice(id=1)", "cuda:1", "gpu", 1)
    assert [pickle.loads(pickle.dumps(device)) for device in places] == [first, second, cpu]


def test_the_setting_platforms_keeps_keel_off_the_gpu(places, setting):
    on_gpu = knp.asarray(X)
    setting("jax_platform_name", "cpu")
    assert keel.devices() == [places[2]]
    assert knp.ones(2).device is (on_gpu + 1).device is keel.jit(knp.sum)(on_gpu).device is places[2]
    with pytest.raises(RuntimeError, match=r"the setting platforms \(KEEL_PLATFORMS\) is 'cpu'"):
        keel.devices("gpu")


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: knp.asarray(X, **options),
        lambda **options: knp.array([[1, 2]], **options),
        lambda **options: knp.zeros((2, 2), **options),
        lambda **options: knp.full((), 7, **options),
        lambda **options: knp.ones_like(X, **options),
        lambda **options: knp.arange(1, 9, 2, **options),
        lambda **options: keel.device_put(X, **options),
    ],
)
def test_an_array_is_made_on_the_default_device_or_committed_to_the_given_one(places, make):
    with keel.default_device("cpu"):
        expected = make()
        assert where(expected) == (places[2], False)
    assert where(make()) == (places[0], False)
    with keel.default_device(places[1]):
        assert where(make()) == (places[1], False)
    for device in places:
        made = make(device=device)
        assert where(made) == (device, True)
        np.testing.assert_array_equal(made, expected, strict=True)


def test_the_default_device_of_a_block_is_its_threads_alone(places):
    seen = []
    with keel.default_device(places[1]):
        thread = threading.Thread(target=lambda: seen.append(knp.ones(2).device))
        thread.start()
        thread.join()
    assert seen == [places[0]]
    with pytest.raises(ValueError, match=r"default_device takes one of keel\.devices"):
        keel.config.update("jax_default_device", 1)


def test_work_follows_a_committed_array_and_brings_the_others_along(places, wrap):
    add = wrap(lambda x, y: x + y)
    with keel.default_device(places[1]):
        free = knp.asarray(X)
    for _ in range(2):
        for device in places:
            for _ in range(3):
                result = add(free, keel.device_put(X, device))
                assert where(result) == (device, True)
                np.testing.assert_array_equal(result, 2 * X)
            assert where(add(free, X)) == (places[0], False)
        for _ in range(3):
            assert where(add(free, free)) == (places[0], False)
        for _ in range(3):
            with keel.default_device("cpu"):
                assert where(add(knp.asarray(X), X)) == where(add(free, X)) == (places[2], False)
        assert where(add(X, X) if wrap is keel.jit else add(free, X)) == (places[0], False)


@pytest.mark.parametrize("other", [1, 2])
def test_mixing_committed_arrays_names_both_devices_the_line_and_the_remedy(places, wrap, other):
    add = wrap(lambda x, y: x + y)
    x, y = keel.device_put(X, places[0]), keel.device_put(X, places[other])
    for _ in range(3):
        add(x, x)
    expected = rf"test_devices.py:\d+: .* f32\[2,3\] on cuda:0 and f32\[2,3\] on {places[other]}\. Move .*device_put"
    with pytest.raises(ValueError, match=expected):
        add(x, y)


def test_device_put_moves_between_any_two_devices(places):
    tree = {"x": X, "n": 3, "key": keel.random.key(5)}
    for source in places:
        for target in places:
            moved = keel.device_put(keel.device_put(tree, source), target)
            assert {where(leaf) for leaf in keel.tree.leaves(moved)} == {(target, True)}
            assert (moved["x"].tolist(), int(moved["n"]), moved["n"].weak_type) == (X.tolist(), 3, True)
            assert moved["key"].devices() == {target}
    x, y = keel.device_put((X, X), places[1:])
    assert (x.device, y.device, keel.device_put(x).device, y.to_device(x.device).device) == (
        *places[1:],
        *[x.device] * 2,
    )


def test_a_gradient_crosses_back_to_the_device_of_its_argument(places):
    weights = keel.device_put(X, places[2])

    def across(x):
        return (keel.device_put(x * x, weights.device) * weights).sum()

    value, gradient = keel.value_and_grad(across)(keel.device_put(X, places[1]))
    assert (value.device, gradient.device) == (places[2], places[1])
    np.testing.assert_array_equal(gradient, 2 * X * X)
    assert where(keel.vmap(lambda row: row.to_device(places[1]))(X)) == (places[1], True)
    assert where(keel.jit(lambda x: x.to_device(places[1]))(X)) == (places[0], False)


def test_jit_runs_on_the_device_that_it_is_given(places):
    x = keel.device_put(X, places[0])
    for options, device in [({"device": places[1]}, places[1]), ({"backend": "cpu"}, places[2])]:
        double = keel.jit(lambda x: x * 2, **options)
        for result in [double(x), double(x), double(x), double(X), double.lower(x).compile()(x)]:
            assert where(result) == (device, True)
            np.testing.assert_array_equal(result, 2 * X)
        result, pullback = keel.vjp(double, x)
        assert (result.device, pullback(X)[0].device) == (device, places[0])
    with pytest.raises(ValueError, match="cannot run both on cuda:0 and on 'cpu'"):
        keel.jit(knp.sin, device=places[0], backend="cpu")


def test_what_a_function_closes_over_has_no_say_in_where_it_runs(places):
    offset = keel.device_put(X, places[1])
    result = keel.jit(lambda x: x + offset)(keel.device_put(X, places[2]))
    assert (result.device, result.tolist()) == (places[2], (2 * X).tolist())
