"""Small models as other tools write them, each with a NumPy function that says what it should give."""

from itertools import pairwise

import numpy as np

SIZES = (64, 128, 64, 2)


def _layers(sizes):
    generator = np.random.default_rng(0)
    return [
        ((generator.normal(size=(m, n)) / m**0.5).astype(np.float32), generator.normal(size=n).astype(np.float32))
        for m, n in pairwise(sizes)
    ]


def network_logits(x, sizes=SIZES):
    """What `onnx_network` and `keel_network` compute."""
    for number, (weight, bias) in enumerate(_layers(sizes)):
        x = (np.maximum(x, 0) if number else x) @ weight + bias
    return x


def onnx_model(nodes, inputs, outputs, weights=None):
    """A node is (operator, inputs, outputs) and perhaps attributes. A tensor is name: (dtype, shape)."""
    from onnx import helper, numpy_helper

    def tensors(specs):
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, (dtype, shape) in specs.items()
        ]

    made = [helper.make_node(*node[:3], **(node[3] if len(node) > 3 else {})) for node in nodes]
    stored = [numpy_helper.from_array(np.asarray(array), name) for name, array in (weights or {}).items()]
    graph = helper.make_graph(made, "model", tensors(inputs), tensors(outputs), stored)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def onnx_network(path, sizes=SIZES, *, rows="rows"):
    """From `input` to `output`, which has logits."""
    nodes, weights, last = [], {}, "input"
    for number, (weight, bias) in enumerate(_layers(sizes)):
        if number:
            nodes.append(("Relu", [last], [last := f"bent{number}"]))
        weights |= {f"weight{number}": weight, f"bias{number}": bias}
        result = "output" if number == len(sizes) - 2 else f"layer{number}"
        nodes.append(("Gemm", [last, f"weight{number}", f"bias{number}"], [last := result]))
    inputs, outputs = {"input": ("float32", [rows, sizes[0]])}, {"output": ("float32", [rows, sizes[-1]])}
    path.write_bytes(onnx_model(nodes, inputs, outputs, weights).SerializeToString())
    return path


def keel_network(path, sizes=SIZES):
    import keel
    import keel.export
    import keel.numpy as knp

    def forward(x):
        for number, (weight, bias) in enumerate(_layers(sizes)):
            x = (knp.maximum(x, 0) if number else x) @ weight + bias
        return x

    keel.export.export(forward, keel.ShapeDtypeStruct(sizes[:1], "float32")).save(path)
    return path


def lightgbm_model(path, features, labels, *, rounds=3, names="auto", categorical="auto", **parameters):
    """Gives the booster."""
    from modelyard.bundle.openmp import import_lightgbm

    lightgbm = import_lightgbm()
    settings = {"num_leaves": 4, "min_data_per_group": 5, "verbosity": -1, "num_threads": 1} | parameters
    rows = lightgbm.Dataset(features, labels, feature_name=names, categorical_feature=categorical)
    booster = lightgbm.train(settings, rows, rounds)
    booster.save_model(path)
    return booster


def strongest_colour():
    """From `pixels`, 12 by 12 with the channels first, to the mean of each channel."""
    nodes = [("ReduceMean", ["pixels"], ["means"], {"axes": [2, 3], "keepdims": 0})]
    return onnx_model(nodes, {"pixels": ("float32", ["rows", 3, 12, 12])}, {"means": ("float32", ["rows", 3])})
