"""What runs on all the GPUs of all processes, each against the same on one CPU device. A wrong result raises."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import keel
import keel.numpy as knp
from keel import lax, nn, optim, train
from keel.lax._collectives import exchange_rows

AXIS = "cards"
DTYPES = (
    "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "bfloat16", "float32",
    "float64", "complex64", "complex128",
)  # fmt: skip


def _compare(found: Any, expected: Any, tolerance: float) -> None:
    for (path, theirs), ours in zip(keel.tree.leaves_with_path(expected), keel.tree.leaves(found), strict=True):
        ours, theirs, name = np.asarray(ours), np.asarray(theirs), keel.tree_util.keystr(path)
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            raise AssertionError(f"{name} is {ours.dtype}{list(ours.shape)}, not {theirs.dtype}{list(theirs.shape)}")
        if theirs.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, theirs, name)
        else:
            np.testing.assert_allclose(ours.astype(complex), theirs.astype(complex), tolerance, tolerance, True, name)


def own_rows(tree: Any) -> Any:
    """This process's part of what has a row for each device of every process."""
    count = keel.local_device_count()
    return keel.tree.map(lambda x: np.asarray(x)[keel.process_index() * count :][:count], tree)


def against_vmap(function: Callable[..., Any], *arguments: Any, tolerance: float = 0) -> None:
    with keel.default_device("cpu"):
        expected = own_rows(keel.vmap(function, axis_name=AXIS)(*arguments))
    _compare(keel.pmap(function, AXIS)(*own_rows(arguments)), expected, tolerance)


def ring() -> list[tuple[int, int]]:
    size = keel.device_count()
    return [(n, (n + 1) % size) for n in range(size)]


def _each_collective(x: Any) -> dict[str, Any]:
    results = {
        "psum": lax.psum(x, AXIS),
        "psum_scatter": lax.psum_scatter(x, AXIS),
        "all_gather": lax.all_gather(x, AXIS),
        "all_to_all": lax.all_to_all(x, AXIS, 0, 0),
        "ppermute": lax.ppermute(x, AXIS, ring()),
        "ppermute with a gap": lax.ppermute(x, AXIS, ring()[1:]),
    }
    return results if x.dtype.kind == "c" else results | {"pmax": lax.pmax(x, AXIS), "pmin": lax.pmin(x, AXIS)}


def _values(name: str, size: int) -> Any:
    """Floats are small whole numbers, whose sum is the same in any order. Integers overflow."""
    rng, shape, dtype = np.random.default_rng(0), (size, size, 7), np.dtype(getattr(knp, name))
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    whole = rng.integers(-8, 9, (2, *shape)).astype(float)
    if dtype.kind in "bc":
        return whole[0] > 0 if dtype.kind == "b" else (whole[0] + 1j * whole[1]).astype(dtype)
    whole[0, 0, :, :3], whole[0, -1, :, 3] = (np.nan, np.inf, -np.inf), -np.nan
    return whole[0].astype(dtype)


def every_collective() -> None:
    size = keel.device_count()
    with keel.enable_x64():
        arrays = {name: _values(name, size) for name in DTYPES}
        arrays |= {"empty": np.zeros((size, size, 0), "int16"), "single": arrays["float32"][..., -1]}
        against_vmap(lambda given: keel.tree.map(_each_collective, given), arrays)


def counted_rows() -> None:
    size, rng = keel.device_count(), np.random.default_rng(1)
    rows, counts = rng.normal(size=(size, 3 * size, 2)).astype("float32"), rng.integers(1, 4, (size, size), "int32")
    counts[-1, 0] *= size == 1
    against_vmap(lambda x, sent: exchange_rows(x, sent, AXIS, capacity=3 * size + 1), rows, counts)


def gradients() -> None:
    def loss(x: Any) -> Any:
        results = _each_collective(knp.sin(x) * (1 + lax.axis_index(AXIS)))
        return sum(knp.mean(result**2) for result in results.values())

    x = np.random.default_rng(2).normal(size=(keel.device_count(),) * 2 + (5,)).astype("float32")
    against_vmap(keel.value_and_grad(loss), x, tolerance=1e-4)


def repeated_step() -> None:
    """Often enough to replay as graphs, with collectives in a loop."""

    def step(x: Any) -> Any:
        def turn(x: Any, _: None) -> tuple[Any, Any]:
            for _layer in range(3):
                x = knp.tanh(x @ x.T)
            return lax.ppermute(x, AXIS, ring()), lax.pmean(x[0], AXIS)

        x, means = lax.scan(turn, x, length=3)
        return knp.cos(x + means.sum(0) + lax.axis_index(AXIS))

    expected = np.random.default_rng(3).normal(size=(keel.device_count(), 5, 5)).astype("float32")
    mapped, found = keel.pmap(step, AXIS, donate_argnums=0), own_rows(expected)
    for _ in range(8):
        found = mapped(found)
        with keel.default_device("cpu"):
            expected = keel.vmap(step, axis_name=AXIS)(expected)
    _compare(found, own_rows(expected), 1e-3)


def _fitted(strategy: Any) -> Any:
    """The batches do not divide evenly, and the last is short."""
    rng, (first, second) = np.random.default_rng(4), keel.random.split(keel.random.key(0))
    ids = rng.integers(0, 64, 150, "int32")
    model = nn.Sequential([nn.Embedding(64, 8, key=first), nn.BatchNorm(8), nn.Dense(8, 1, key=second)])
    data, loss = (ids, np.sin(ids[:, None]).astype("float32")), nn.losses.squared_error
    run = keel.fit(
        model, data, loss=loss, optimizer=optim.sgd(0.02, 0.9), batch_size=19, strategy=strategy, progress=False
    )
    return {"model": keel.tree.leaves(run.model), "loss": np.array(run.history["loss"])}


@functools.cache
def _fitted_alone() -> Any:
    with keel.default_device("cpu"), keel.config.overriding("strategy", None):
        return _fitted(None)


def training(strategy: Any, tolerance: float = 1e-4) -> None:
    _compare(_fitted(strategy), _fitted_alone(), tolerance)


def compressed_training(compression: Any) -> None:
    """Its weights differ from one device's by design, so it is held to the loss."""
    _compare(_fitted(train.DataParallel(compression))["loss"], _fitted_alone()["loss"], 0.25)


CHECKS: dict[str, Callable[[], None]] = {
    "Every collective in every dtype": every_collective,
    "An exchange of counted rows": counted_rows,
    "Gradients through collectives": gradients,
    "A repeated step": repeated_step,
    "`fit`, data parallel": lambda: training("data_parallel"),
    "`fit`, parameter server with a split table": lambda: training(train.ParameterServer(table_bytes=1024)),
    "`fit`, 1-bit gradients": lambda: compressed_training("1bit"),
}
