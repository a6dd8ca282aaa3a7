"""Which arrays are stacks of images, which hold their labels, and the image in one row."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from modelyard.media import folders, names
from modelyard.media.manifest import Array, Stack

_IMAGE_WORDS = frozenset({"image", "images", "img", "imgs", "pixels", "faces", "photos", "pictures"})
_LABEL_WORDS = frozenset({"y", "label", "labels", "target", "targets", "class", "classes", "mask", "masks"})
_CLASS_NAMES = frozenset({"classes", "classnames", "labelnames", "targetnames", "categories"})
_CHANNELS = {1: "grey", 3: "RGB", 4: "RGBA"}
_SMALLEST, _MOST_CLASSES = 8, 100_000
_STEP_BYTES = 2**25

Arrays = Mapping[str, NDArray[Any]]


def stack_of(name: str, array: NDArray[Any], arrays: Arrays) -> Stack | None:
    """None unless it is `[count, height, width]`, with or without channels before or after."""
    words = set(folders.words(name.rpartition("/")[2]))
    if array.dtype.kind not in "buif" or array.ndim not in (3, 4) or not array.size:
        return None
    if words & _LABEL_WORDS and not words & _IMAGE_WORDS and len(arrays) > 1:
        return None
    shape = array.shape[1:]
    first = array.ndim == 4 and shape[2] not in _CHANNELS
    channels, height, width = (1, *shape) if array.ndim == 3 else shape if first else (shape[2], *shape[:2])
    if channels not in _CHANNELS or min(height, width) < _SMALLEST:
        return None
    # Three axes of other numbers are as likely to be series of measurements.
    if array.ndim == 3 and not (array.dtype.itemsize == 1 or height == width or words & _IMAGE_WORDS):
        return None
    return Stack(width=width, height=height, mode=_CHANNELS[channels], channels_first=first, black=0, white=255)


def measured(stack: Stack, array: NDArray[Any]) -> Stack:
    """With the values that stand for black and white. Bytes are taken as they are."""
    if array.dtype == np.uint8:
        return stack
    low, high, step = np.inf, -np.inf, max(1, _STEP_BYTES // array[0].nbytes)
    for start in range(0, len(array), step):
        values = np.asarray(array[start : start + step])
        if (values := values[np.isfinite(values)]).size:
            low, high = min(low, float(values.min())), max(high, float(values.max()))
    if low >= high or (low >= 0 and (high <= 1 or 127 < high <= 255)):
        low, high = 0, 1 if high <= 1 else 255
    return stack.model_copy(update={"black": low, "white": high})


def labels_for(name: str, arrays: Arrays, stacks: list[str]) -> str | None:
    """The array that holds a class for each image of this one."""
    split, folder = folders.split_in(name), name.rpartition("/")[0]
    fitting = [
        other
        for other, array in arrays.items()
        if other not in stacks
        and array.shape[:1] == arrays[name].shape[:1]
        and folders.split_in(other) in (split, None)
        and _as_classes(array) is not None
    ]
    named = [other for other in fitting if _LABEL_WORDS.intersection(folders.words(other.rpartition("/")[2]))]
    if not named:
        repeating = [other for other in fitting if 2 * len(set(classes_in(other, arrays))) <= len(arrays[other])]
        return repeating[0] if len(repeating) == 1 else None
    return min(named, key=lambda other: (other.rpartition("/")[0] != folder, folders.split_in(other) != split))


def classes_in(name: str, arrays: Arrays) -> list[str | None]:
    """As text. Numbers become names if an array such as `class_names` has one for each."""
    values = _as_classes(arrays[name])
    assert values is not None
    if values.dtype.kind in "SU":
        return [_text(value) or None for value in values.tolist()]
    if len(known := class_names(arrays)) > values.max() >= 0:
        return [known[value] or None if value >= 0 else None for value in values.tolist()]
    # As in scikit-learn, -1 marks a row without a label, unless the classes are -1 and 1.
    unlabelled = -1 if (values == 0).any() or values.max() != 1 else None
    return [None if value == unlabelled else str(value) for value in values.tolist()]


def as_array(labels: list[str | None], classes: list[str]) -> NDArray[np.int64]:
    """The reverse: the classes themselves if all are numbers, and otherwise their places. -1 is no label."""
    are_numbers = all(re.fullmatch("-?(0|[1-9][0-9]{0,17})", name) for name in classes)
    numbers = {name: int(name) if are_numbers else place for place, name in enumerate(classes)}
    return np.array([-1 if label is None else numbers[label] for label in labels], np.int64)


def lists_classes(name: str) -> bool:
    return "".join(folders.words(name.rpartition("/")[2])) in _CLASS_NAMES


def class_names(arrays: Arrays) -> list[str]:
    """What an array such as `class_names` lists."""
    for name, array in arrays.items():
        if lists_classes(name) and array.dtype.kind in "SU" and array.ndim == 1 and len(array) <= _MOST_CLASSES:
            listed = [_text(value) for value in array.tolist()]
            if all(listed) and len(set(listed)) == len(listed):
                return listed
    return []


def image_at(array: NDArray[Any], described: Array, row: int) -> Image.Image:
    stack = described.stack
    assert stack is not None
    pixels = np.asarray(array[row])
    if stack.channels_first:
        pixels = pixels.transpose(1, 2, 0)
    if pixels.dtype != np.uint8:
        scaled = (pixels.astype(np.float64) - stack.black) * (255 / (stack.white - stack.black))
        pixels = np.rint(np.nan_to_num(scaled).clip(0, 255)).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(pixels.reshape(pixels.shape[:2]) if stack.mode == "grey" else pixels))


def _text(value: str | bytes) -> str:
    return names.tidy(value if isinstance(value, str) else value.decode(errors="replace")).strip()[:100]


def _as_classes(array: NDArray[Any]) -> NDArray[Any] | None:
    """One whole number or word for each row, from a vector, a column, or one column for each class."""
    kind = array.dtype.kind
    if kind not in "buifSU" or array.ndim not in (1, 2) or not array.size or array.size > 2**28:
        return None
    if array.ndim == 2 and array.shape[1] > 1:
        one_hot = kind in "buif" and ((array == 0) | (array == 1)).all() and (array.sum(1) == 1).all()
        return np.asarray(array.argmax(1)) if one_hot else None
    values = np.asarray(array).reshape(-1)
    if kind == "f" and not (np.isfinite(values).all() and (values == np.rint(values)).all()):
        return None
    values = values if kind in "SU" else values.astype(np.int64)
    return values if len(np.unique(values)) <= _MOST_CLASSES else None
