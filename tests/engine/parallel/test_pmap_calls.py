"""What `pmap` takes and gives: options, arrays that stay on their devices, and errors."""

import copy
import pickle

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from tests.engine.parallel.programs import values


def addresses(array):
    return [shard.data.unsafe_buffer_pointer() for shard in array.addressable_shards]


def test_results_stay_on_their_devices_and_read_as_one_array(devices):
    x = values(3, 4)
    y = keel.pmap(lambda column: column * 2, in_axes=1, out_axes=1)(x)
    assert isinstance(y, keel.Array) and y.devices() == set(devices)
    for device, shard in zip(devices, y.addressable_shards, strict=True):
        assert shard.device is shard.data.device is device and shard.data.committed
        np.testing.assert_array_equal(shard.data, x[shard.index] * 2)
    for whole in (y, y + 0, keel.jit(lambda y: y)(y), copy.copy(y), pickle.loads(pickle.dumps(y)), knp.stack(list(y))):
        np.testing.assert_array_equal(whole, x * 2, strict=True)
    np.testing.assert_array_equal(keel.pmap(knp.max)(y), x.max(1) * 2)


def test_a_loop_that_donates_its_state_copies_and_gathers_nothing(devices, monkeypatch):
    step = keel.pmap(lambda state, x: state + lax.pmean(x, "i"), "i", donate_argnums=0)
    x = keel.device_put_sharded([np.full(5000, n, np.float32) for n in range(4)], devices)
    state = step(keel.device_put_replicated(knp.zeros(5000), devices), x)
    before, given = addresses(state), state
    monkeypatch.setattr(type(state), "_gather", None)
    for _ in range(20):
        state = step(state, x)
    assert addresses(state) == before and len(set(before)) == 4
    assert state[0][0] == state[-1][0] == 21 * 1.5
    assert given.is_deleted()
    with pytest.raises(RuntimeError, match="has been deleted"):
        step(given, x)


def test_the_residuals_of_a_gradient_are_not_gathered(devices, monkeypatch):
    x = keel.device_put_sharded(list(values(4, 3)), devices)
    monkeypatch.setattr(type(x), "_gather", None)
    gradient = keel.vjp(keel.pmap(knp.sin), x)[1](x)[0]
    np.testing.assert_allclose(gradient[2], np.cos(x[2]) * x[2], rtol=1e-6)


def test_donation_overwrites_nothing_that_is_still_held(devices):
    double, ones = keel.pmap(lambda x: x * 2, donate_argnums=0), np.ones((4, 5000), np.float32)
    source = knp.ones(5000)
    doubled = double(keel.device_put_replicated(source, devices))
    one_slice, twin = doubled[1], copy.copy(doubled)
    results = [double(doubled), double(ones)]
    assert [set(np.unique(x).tolist()) for x in (source, ones, one_slice, twin, *results)] == [
        {1},
        {1},
        {2},
        {2},
        {4},
        {2},
    ]


def test_a_function_is_traced_once_for_each_signature_and_static_value():
    traced = []

    def power(x, n):
        traced.append((x.shape, n))
        return x**n

    for rows, n in [(4, 2), (4, 2), (4, 3), (2, 3), (4, 2)]:
        assert keel.pmap(power, static_broadcasted_argnums=1)(knp.full((rows, 1), 2), n).tolist() == [[2**n]] * rows
    assert traced == [((1,), 2), ((1,), 3), ((1,), 3)]


def test_in_axes_may_end_before_the_static_arguments():
    assert keel.pmap(pow, in_axes=(0,), static_broadcasted_argnums=1)(knp.arange(3), 2).tolist() == [0, 1, 4]


def test_a_shared_result_may_come_from_a_callback_that_vmap_cannot_see_into():
    def total(x):
        return lax.psum(keel.pure_callback(np.square, keel.typeof(x), x), "i")

    assert keel.pmap(total, "i", out_axes=None)(knp.arange(4)) == 14


def test_the_devices_and_the_size_of_the_axis_can_be_given(devices):
    def where():
        return lax.axis_index("i"), lax.psum(1, "i")

    index, size = keel.pmap(where, "i", devices=[devices[3], devices[1]])()
    assert [shard.device.id for shard in index.addressable_shards] == [3, 1]
    assert (index.tolist(), size.tolist()) == ([0, 1], [2, 2])
    assert keel.pmap(where, "i", axis_size=3, backend="cpu")()[0].tolist() == [0, 1, 2]
    assert keel.pmap(lambda n: lax.psum(n, "i"), "i")(index + 5).tolist() == [11, 11]


def test_one_device_needs_no_setting(setting):
    setting("num_cpu_devices", 1)
    share = keel.pmap(lambda x: x * lax.psum(x, "i"), "i")
    assert share(knp.array([3.0])).tolist() == [9]
    assert keel.grad(lambda x: share(x).sum())(knp.array([3.0])).tolist() == [6]


def test_pmap_still_runs_without_jit_and_with_64_bits():
    with keel.disable_jit():
        assert keel.pmap(keel.jit(lambda x: lax.psum(x, "i")), "i")(knp.arange(4)).tolist() == [6] * 4
    with keel.enable_x64():
        wide = knp.full(4, 1 + 2.0**-40)
    assert keel.pmap(lambda x: lax.psum(x, "i"), "i")(wide).tolist() == [4 + 2.0**-38] * 4


def test_shapes_are_found_without_running():
    found = keel.eval_shape(keel.pmap(lambda x: lax.all_gather(x, "i"), "i"), keel.ShapeDtypeStruct((4, 3), "int8"))
    assert (found.shape, found.dtype) == ((4, 4, 3), np.int8)


def test_pmap_compiles_ahead_and_reports_one_devices_memory():
    step = keel.pmap(lambda n, x: x + n * lax.psum(x, "i"), "i", static_broadcasted_argnums=0, donate_argnums=1)
    lowered = step.lower(2, keel.ShapeDtypeStruct((4, 100), "float32"))
    compiled = lowered.compile()
    assert "psum" in lowered.as_text() and compiled.memory_analysis()[:3] == (400, 400, 400)
    assert compiled(knp.ones((4, 100))).tolist() == [[9] * 100] * 4
    with pytest.raises(TypeError, match=r"traced for \(f32\[4,100\]\), but got \(f32\[4,3\]\)"):
        compiled(knp.ones((4, 3)))


def add(x, y):
    return x + y["bias"]


def two_sizes(x):
    return keel.pmap(abs)(keel.pmap(abs)(x)[:1])


X = np.ones((4, 2), np.float32)
MISTAKES = {
    r"size 5, .* only cpu:0, cpu:1, cpu:2, cpu:3\. .*\"num_cpu_devices\", 5": lambda d: keel.pmap(abs)(np.ones(5)),
    r"4 for axis 0 of x \(.*\); 2 for axis 0 of y\['bias'\]": lambda d: keel.pmap(add)(X, {"bias": X[0]}),
    r"cannot map axis 0 of y\['bias'\].* None in in_axes": lambda d: keel.pmap(add)(X, y={"bias": 1.0}),
    r"pmap's in_axes=\(0,\) does not match": lambda d: keel.pmap(add, in_axes=(0,))(X, {"bias": X}),
    r"pmap's out_axes must hold integers": lambda d: keel.pmap(abs, out_axes="0")(X),
    r"along axis 2\. For them out_axes takes -2 to 1": lambda d: keel.pmap(abs, out_axes=2)(X),
    r"out_axes=None for a result .* may differ between devices": lambda d: keel.pmap(abs, out_axes=None)(X),
    r"nothing to map over": lambda d: keel.pmap(abs, in_axes=None)(X),
    r"an axis of size 0": lambda d: keel.pmap(abs)(X[:0]),
    r"axis_size=2, but its axis has 4 devices": lambda d: keel.pmap(abs, axis_size=2)(X),
    r"axis_size must be a positive integer": lambda d: keel.pmap(abs, axis_size=0),
    r"takes one axis_name": lambda d: keel.pmap(abs, ("i", "j")),
    r"size 4, but was given 2 devices": lambda d: keel.pmap(abs, devices=d[:2])(X),
    r"different devices of one platform, but got cpu:0, cpu:0": lambda d: keel.pmap(abs, devices=[d[0], d[0]]),
    r"one or more of keel.devices\(\), but got \[\]": lambda d: keel.pmap(abs, devices=[]),
    r"no devices of the platform 'tpu'": lambda d: keel.pmap(abs, backend="tpu"),
    r"Pass the static ones by position": lambda d: keel.pmap(add, static_broadcasted_argnums=1)(X, y=1),
    r"must be hashable": lambda d: keel.pmap(add, static_broadcasted_argnums=1)(X, {}),
    r"both static and donated": lambda d: keel.pmap(add, static_broadcasted_argnums=1, donate_argnums=1),
    r"cannot trace one of its arguments": lambda d: keel.pmap(add)(X, {"bias": "text"}),
    r"pmap takes a function": lambda d: keel.pmap("i"),
    r"no axis is named 'j' here, only 'i'": lambda d: keel.pmap(lambda x: lax.psum(x, "j"), "i")(X),
    r"traced by pmap\(<lambda>\), so Python cannot branch": lambda d: keel.pmap(lambda x: bool(x[0]))(X),
    r"size 2, but was given 4 devices": lambda d: keel.pmap(abs, devices=d)(X[:2]),
    r"needs 4 × 2 devices, .*\"num_cpu_devices\", 8": lambda d: keel.pmap(keel.jit(keel.pmap(abs)))(X),
    r"needs 1 × 2 devices, but it was given 3": lambda d: keel.pmap(keel.pmap(abs), devices=d[:3])(X[:1]),
    r"size 1, but the pmap around it .* as 2 × 2": lambda d: keel.pmap(two_sizes)(X[:2]),
    r"got 3 shards for 4 devices": lambda d: keel.device_put_sharded([1, 2, 3], d),
    r"shard 0 has .*2.* where shard 1 has .*1": lambda d: keel.device_put_sharded([X[0], X[0, :1]], d[:2]),
    r"takes a list of shards": lambda d: keel.device_put_sharded(X, d),
    r"traced by jit.* in_axes=None": lambda d: keel.jit(lambda x: keel.device_put_replicated(x, d))(X),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_explained(message, devices):
    with pytest.raises((ValueError, TypeError, NameError, RuntimeError), match=message):
        MISTAKES[message](devices)


def test_a_collective_that_is_looked_for_beside_pmap_is_pointed_to():
    with pytest.raises(AttributeError, match=r"It is keel\.lax\.psum"):
        keel.psum(X, "i")


def test_export_refuses_pmap_by_name():
    with pytest.raises(keel.export.ExportError, match="uses pmap"):
        keel.export.export(keel.pmap(abs), keel.typeof(X))
