import threading

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp

X = np.ones((2, 3), "float32")


def step(params, x, mode="train"):
    return keel.tree.leaves(params)[0].sum() * x


@pytest.mark.parametrize(
    ("args", "kwargs", "cause"),
    [
        (({"w": X[:1]}, 1.0, "train"), {}, "params['w'] is f32[1,3], and was f32[2,3]"),
        (({"w": X}, np.float32(1), "train"), {}, "x is f32[], and was a Python scalar or weak f32[]"),
        (({"w": X}, 1.0, "test"), {}, "the static mode is 'test', and was 'train'"),
        (([X], 1.0, "train"), {}, "the structure of params is PyTreeDef([*]), and was PyTreeDef({'w': *})"),
        (({"w": X},), {"x": 1.0, "mode": "train"}, "the arguments given by keyword is ['x'], and was []"),
    ],
)
def test_a_recompilation_is_logged_with_the_argument_that_caused_it(args, kwargs, cause, caplog):
    jitted = keel.jit(step, static_argnames="mode")
    jitted.clear_cache()
    jitted({"w": X}, 1.0, "train")
    jitted({"a": X, "b": X}, X, "other")
    with keel.log_compiles():
        jitted({"w": X}, 2.0, "train")
        jitted(*args, **kwargs)
    (message,) = caplog.messages
    assert message.startswith(f"{__file__}:") and message.endswith(f": compiling jit(step), because {cause}.")


def test_a_new_function_and_a_new_batch_size_are_logged_too(caplog):
    keel.config.update("jax_log_compiles", True)
    try:
        mapped = keel.vmap(keel.jit(lambda x: x + 1))
        mapped(X)
        caplog.clear()
        mapped(X)
        mapped(X[:1])
        keel.jit(lambda x: x + 1)(X)
    finally:
        keel.config.update("log_compiles", False)
    batch, function = caplog.messages
    assert "vmap(<lambda>)" in batch and "f32[1,3]" in batch and "has not been called before" in function


def test_a_setting_inside_a_with_block_concerns_its_own_thread_alone():
    seen = []
    with keel.enable_x64():
        thread = threading.Thread(target=lambda: seen.append(knp.ones(1).dtype))
        thread.start()
        thread.join()
        with keel.enable_x64(False):
            seen.append(knp.ones(1).dtype)
        seen.append(knp.ones(1).dtype)
        assert keel.config.jax_enable_x64
    assert [*seen, knp.ones(1).dtype] == ["float32", "float32", "float64", "float32"]


def test_the_cost_of_a_compiled_function_is_counted():
    def cost(function):
        return keel.jit(function).lower(keel.ShapeDtypeStruct((30, 30), "float32")).compile().cost_analysis()

    layer = {"flops": 2 * 30**3 + 900, "transcendentals": 900, "bytes accessed": 3 * 3600}
    assert cost(lambda x: knp.tanh(x @ x + 1)) == layer
    assert (
        cost(lambda x: lax.scan(lambda c, _: (knp.tanh(c @ c + 1), None), x, length=7)[0])["flops"]
        == 7 * layer["flops"]
    )


def test_the_listing_of_a_program_shows_what_its_loops_and_branches_hold():
    def function(x):
        return lax.scan(lambda c, v: (lax.cond(v > 0, knp.sin, knp.negative, c), None), 0.0, x)[0]

    program, shape = keel.make_jaxpr(function, return_shape=True)(X[0])
    assert shape.shape == ()
    assert str(program).splitlines() == [
        "program(a: f32[3]):",
        "  b: f32[] = scan(0.0, a, length=3, reverse=False, shared=0, carried=1)",
        "    program(c: f32[], d: f32[]):",
        "      e: bool[] = lt(0.0, d)",
        "      f: i32[] = convert(e, dtype=int32)",
        "      g: f32[] = switch(f, c)",
        "        program(h: f32[]):",
        "          i: f32[] = neg(h)",
        "          return i",
        "        program(j: f32[]):",
        "          k: f32[] = sin(j)",
        "          return k",
        "      return g",
        "  return b",
    ]


def test_arrays_are_on_the_one_cpu_device():
    (cpu,) = keel.devices()
    tree = keel.block_until_ready(keel.device_put({"x": X, "n": 2}, cpu))
    assert (cpu.platform, tree["x"].device, tree["n"].devices()) == (keel.default_backend(), cpu, {cpu})
    assert type(keel.device_get(tree)["x"]) is np.ndarray
    with pytest.raises(RuntimeError, match="no devices of the platform 'tpu'"):
        keel.devices("tpu")
    with pytest.raises(ValueError, match="'cpu' is not a device"):
        keel.device_put(X, "cpu")
