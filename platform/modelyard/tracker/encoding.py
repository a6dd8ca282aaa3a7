"""Turns what a script holds into what the store takes. NumPy is imported only for those who pass arrays."""

import base64
import io
import math
import operator
import os
import struct
import zlib
from pathlib import Path
from typing import Any

_BINS = 32
_MOST_BINNED = 2**18
_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}


def name_of(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise TypeError(f"A name must be text that is not empty, not {name!r}.")
    return name


def step_of(step: Any) -> int:
    try:
        whole = operator.index(step)
    except TypeError:
        raise TypeError(f"A step must be a whole number, not {step!r}.") from None
    if not -(2**63) <= whole < 2**63:  # The site would refuse the points that are sent with it too.
        raise ValueError("A step must fit in 64 bits.")
    return whole


def number_of(name: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes):
            return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        pass
    shown = f"an array of shape {tuple(value.shape)}" if hasattr(value, "shape") else f"{value!r:.80}"
    raise TypeError(f'The metric "{name}" must be one number, not {shown}.')


def texts_of(values: Any, prefix: str = "") -> dict[str, str]:
    """From a mapping or an object such as `argparse` gives. Nested mappings get dotted names."""
    texts: dict[str, str] = {}
    for key, value in (values if hasattr(values, "items") else vars(values)).items():
        name = name_of(f"{prefix}{key}")
        texts |= texts_of(value, f"{name}.") if hasattr(value, "items") and value else {name: str(value)}
    return texts


def histogram_of(values: Any) -> dict[str, list[float]] | None:
    """Of the finite values, if there are any. Of very many, an even sample."""
    import numpy as np

    flat = _array(values).ravel()
    stride = -(-flat.size // _MOST_BINNED) or 1
    while math.gcd(stride, flat.size) > 1 and flat.size:  # Or it would see only some columns of a matrix.
        stride += 1
    sample = flat[::stride].real.astype("float64")
    if not (sample := sample[np.isfinite(sample)]).size:
        return None
    low, high = float(sample.min()), float(sample.max())
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        margin = abs(low) / 100 or 0.01
        low, high = low - margin, high + margin
    counts, edges = np.histogram(sample, _BINS, (low, high))
    return {"edges": edges.tolist(), "counts": (counts * stride).tolist()}


def image_of(image: Any) -> str:
    """As base64, from a file, its bytes, a Pillow image, a Matplotlib figure or an array."""
    if isinstance(image, str | os.PathLike):
        content = Path(image).read_bytes()
    elif isinstance(image, bytes):
        content = image
    elif save := getattr(image, "savefig", None) or getattr(image, "save", None):
        save(buffer := io.BytesIO(), format="png")
        content = buffer.getvalue()
    else:
        content = _png(_array(image))
    if not content.startswith((_PNG, _JPEG)):
        raise ValueError("An image's file must be a PNG or a JPEG. Log any other with log_artifact.")
    return base64.b64encode(content).decode()


def _array(values: Any) -> Any:
    import numpy as np

    if hasattr(values, "detach"):  # PyTorch's and PaddlePaddle's tensors may be on a GPU, or have a gradient.
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values
    return np.asarray(values)


def _png(pixels: Any) -> bytes:
    import numpy as np

    shape = pixels.shape
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.ndim == 3 and shape[2] not in _PNG_COLOUR_TYPES:
        pixels = pixels.transpose(1, 2, 0)
    if pixels.ndim != 3 or pixels.shape[2] not in _PNG_COLOUR_TYPES or not pixels.size:
        raise ValueError(f"An image must be height × width, with 1, 3 or 4 channels first or last, not {shape}.")
    if pixels.dtype.kind not in "iu":
        pixels = np.nan_to_num(pixels.astype("float32")).clip(0, 1) * 255 + 0.5
    height, width, channels = pixels.shape
    rows = np.pad(pixels.clip(0, 255).astype("uint8").reshape(height, -1), ((0, 0), (1, 0)))  # Each with filter 0.
    header = struct.pack(">IIBBBBB", width, height, 8, _PNG_COLOUR_TYPES[channels], 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 1), b"IEND")
    return _PNG + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
