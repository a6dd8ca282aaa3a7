"""What one of TensorBoard's events holds. PyTorch writes values of their own types, and TensorFlow 2 tensors."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By TensorFlow's number for it: a dtype, and the field that holds the values when they are not packed.
_DTYPES = {
    1: ("<f4", "float_val"),
    2: ("<f8", "double_val"),
    3: ("<i4", "int_val"),
    9: ("<i8", "int64_val"),
    10: ("?", "bool_val"),
}
_MOST_BINS = 64


@dataclass
class Summaries:
    """Each by its tag."""

    scalars: dict[str, float] = field(default_factory=dict)
    histograms: dict[str, tuple[list[float], list[float]]] = field(default_factory=dict)
    """Edges and counts."""
    images: dict[str, bytes] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)


def summaries_in(event: Any, plugins: dict[str, str]) -> Summaries:
    """`plugins` remembers each tag's plugin, which a file may name only with the tag's first value."""
    found = Summaries()
    for value in event.summary.value:
        tag, kind = value.tag, value.WhichOneof("value")
        plugin = plugins[tag] = value.metadata.plugin_data.plugin_name or plugins.get(tag, "")
        if plugin == "hparams":
            found.params |= _hyperparameters(value.metadata.plugin_data.content)
        elif kind == "simple_value":
            found.scalars[tag] = value.simple_value
        elif kind == "image":
            found.images[tag] = value.image.encoded_image_string
        elif kind == "histo":
            histo = value.histo
            edges = np.clip([histo.min, *histo.bucket_limit], histo.min, histo.max)
            _add_histogram(found, tag, edges, np.array(histo.bucket))
        elif kind == "tensor":
            _add_tensor(found, tag, plugin, value.tensor)
    return found


def _add_tensor(found: Summaries, tag: str, plugin: str, tensor: Any) -> None:
    if plugin == "images":
        encoded = tensor.string_val[2:]  # After the width and the height.
        found.images |= {f"{tag}/{index}" if index else tag: image for index, image in enumerate(encoded)}
    elif tensor.dtype in _DTYPES:
        dtype, listed = _DTYPES[tensor.dtype]
        numbers = np.frombuffer(tensor.tensor_content, dtype) if tensor.tensor_content else getattr(tensor, listed)
        if plugin == "scalars" and len(numbers) == 1:
            found.scalars[tag] = float(numbers[0])
        elif plugin == "histograms" and len(numbers):
            lefts, rights, counts = np.array(numbers, "float64").reshape(-1, 3).T
            _add_histogram(found, tag, np.append(lefts, rights[-1]), counts)


def _add_histogram(found: Summaries, tag: str, edges: NDArray[np.float64], counts: NDArray[np.float64]) -> None:
    """In even bins, since PyTorch's are hundreds that grow by a tenth each."""
    if len(edges) != len(counts) + 1 or not len(counts) or not np.isfinite([*edges, *counts]).all():
        return
    low, high = float(edges[0]), float(edges[-1])
    if (counts < 0).any() or (np.diff(edges) < 0).any() or not math.isfinite(high - low):
        return
    if low == high:
        margin = abs(low) / 100 or 0.01
        found.histograms[tag] = [low - margin, high + margin], [round(counts.sum())]
        return
    even = np.linspace(low, high, min(len(counts), _MOST_BINS) + 1)
    below = np.interp(even, edges, np.append(0, counts.cumsum()))
    below[0] = 0
    found.histograms[tag] = even.tolist(), np.diff(below.round()).tolist()


def _hyperparameters(content: bytes) -> dict[str, str]:
    from tensorboardX.proto.plugin_hparams_pb2 import HParamsPluginData

    params = {}
    for name, value in HParamsPluginData.FromString(content).session_start_info.hparams.items():
        if (kind := value.WhichOneof("kind")) == "number_value":
            params[name] = repr(value.number_value).removesuffix(".0")
        elif kind in ("string_value", "bool_value"):
            params[name] = str(getattr(value, kind))
    return params
