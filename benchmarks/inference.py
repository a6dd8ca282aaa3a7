"""A bundle's one-row call, in the process, against the library that a user would otherwise call.

It also times a fresh process up to its first answer, and measures the processor time of one that is idle.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import polars as pl
from onnx import helper, numpy_helper

import keel
import keel.export
from benchmarks.launch import site, wait_for
from modelyard.bundle import Bundle
from modelyard.bundle.importing import import_model
from modelyard.bundle.openmp import import_lightgbm
from modelyard.client import Client

SIZES = (64, 128, 64, 2)
WAKING = """
import sys, time
from modelyard.bundle import Bundle
bundle = Bundle.load(sys.argv[1])
bundle.verify()
bundle.warm_up()
print(flush=True)
time.sleep(0.2)
before = time.process_time()
time.sleep(1)
print(time.process_time() - before)
"""

# A name, a model's file, one row for `infer`, and the peer's name and call.
Case = tuple[str, Path, Any, str, Callable[[], object]]


def networks(folder: Path) -> Iterator[Case]:
    generator = np.random.default_rng(0)
    layers = [(generator.normal(size=shape) / 8).astype(np.float32) for shape in pairwise(SIZES)]
    biases = [np.full(size, 0.1, np.float32) for size in SIZES[1:]]

    def forward(x: Any) -> Any:
        for number, (weight, bias) in enumerate(zip(layers, biases, strict=True)):
            x = (keel.nn.relu(x) if number else x) @ weight + bias
        return x

    keel.export.export(forward, keel.ShapeDtypeStruct(SIZES[:1], "float32")).save(folder / "network.keel")
    nodes = []
    for n, (source, result) in enumerate((("input", "sum0"), ("bent0", "sum1"), ("bent1", "output"))):
        nodes.append(helper.make_node("Gemm", [source, f"weight{n}", f"bias{n}"], [result]))
        nodes += [helper.make_node("Relu", [result], [f"bent{n}"])] * (result != "output")
    stored = [numpy_helper.from_array(array, f"weight{n}") for n, array in enumerate(layers)]
    stored += [numpy_helper.from_array(array, f"bias{n}") for n, array in enumerate(biases)]
    ends = (("input", SIZES[0]), ("output", SIZES[-1]))
    given, made = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", size]) for name, size in ends)
    graph = helper.make_graph(nodes, "network", [given], [made], stored)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "n.onnx")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "n.onnx", options, providers=["CPUExecutionProvider"])
    row = {"input": generator.normal(size=(1, SIZES[0])).astype(np.float32)}
    for name, file in (("64-128-64-2, keel", "network.keel"), ("64-128-64-2, ONNX", "n.onnx")):
        yield name, folder / file, row, "ONNX Runtime", partial(session.run, None, row)


def tables(folder: Path) -> Iterator[Case]:
    """Six numbers and eight categories, like a census. The peer gets its row already encoded."""
    generator = np.random.default_rng(0)
    numbers, codes = generator.lognormal(size=(4000, 6)), generator.integers(10, size=(4000, 8))
    labels = np.log(numbers[:, 0] * numbers[:, 1]) + codes[:, 0] % 2 + generator.normal(size=4000) > 0.5
    features, lightgbm = np.hstack([numbers, codes]), import_lightgbm()
    booster = lightgbm.train({"objective": "binary", "verbosity": -1}, lightgbm.Dataset(features, labels), 100)
    booster.save_model(folder / "trees.txt")
    peer = partial(booster.predict, features[:1], num_threads=1)
    row = {f"Column_{place}": [value] for place, value in enumerate(features[0].tolist())}
    yield "100 imported trees", folder / "trees.txt", row, "LightGBM", peer

    columns = {f"number{n}": column for n, column in enumerate(numbers.T)}
    columns |= {f"kind{n}": np.array(list("abcdefghij"))[column] for n, column in enumerate(codes.T)}
    frame = pl.DataFrame(columns | {"label": np.where(labels, "yes", "no")})
    with site(folder / "site") as api:
        wait_for("the site", lambda: api.get("/projects").is_success)
        client = Client(str(api.base_url).removesuffix("/api/v1/"), api.headers["Authorization"].split()[1])
        client.datasets.upload(frame, "census")
        for template in ("mlp", "classification"):
            client.runs.wait(client.runs.train("census", target="label", name=template, template=template).id)
            client.models.download(template, folder / f"{template}.zip")
    row = frame.drop("label").head(1).to_dict(as_series=False)
    for template in ("mlp", "classification"):
        yield f"Template {template}", folder / f"{template}.zip", row, "LightGBM", peer


def microseconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        for _ in range(20):
            call()
        return (time.perf_counter() - start) / 20 * 1e6

    return statistics.median(once() for _ in range(200))


def waking(path: Path) -> tuple[float, float]:
    """The seconds until a new process is ready, and the share of a core that it then uses."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", WAKING, path], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        process.stdout.readline()
        return time.perf_counter() - start, float(process.stdout.readline())


def main() -> None:
    print("| Model | One row | Peer | Ratio | Ready after | Idle |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="modelyard-") as name:
        folder = Path(name)
        for title, file, row, peer, call in [*networks(folder), *tables(folder)]:
            import_model(file).bundle.save(folder / "bundle.zip")
            bundle = Bundle.load(folder / "bundle.zip")
            bundle.warm_up()
            own, other = microseconds(partial(bundle.infer, row)), microseconds(call)
            ready, idle = waking(folder / "bundle.zip")
            print(
                f"| {title} | {own:.0f} µs | {peer}: {other:.0f} µs | {own / other:.2f} | {ready:.2f} s | {idle:.2%} |"
            )


if __name__ == "__main__":
    main()
