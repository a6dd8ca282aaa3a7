"""Image augmentation, for `Dataset.random_map`.

Each function here returns a `Transform`. That takes one image, `[height, width, channels]`, or a batch of them, for
which it draws once for each image and does not loop. The dtype is kept, except by `normalize`: integers are rounded
and stop at the ends of their range, and floats are not clipped.
"""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from keel.data._arguments import whole
from keel.data._resampling import Images, framed, narrowed, resample_boxes, rotate, widened

__all__ = [
    "Transform", "compose", "cutout", "normalize", "random_brightness", "random_contrast", "random_crop", "random_flip",
    "random_resized_crop", "random_rotation", "resize",
]  # fmt: skip

Size: TypeAlias = int | tuple[int, int]
"""(height, width), or one number for both."""

_MOST_CHANNELS = 4


@dataclasses.dataclass(frozen=True)
class Transform:
    """Makes `apply(batch, rng)` a function of an element: an image or a batch, a tuple or list that starts with one,
    or a dict that has one at "image". One that is not `random` needs no `rng`, so it suits `Dataset.map` too.
    `by_example` is the promise that `Dataset.random_map` describes.
    """

    apply: Callable[[Images, Any], Images]
    random: bool = True
    by_example: bool = False

    def __call__(self, element: Any, rng: Generator | None = None) -> Any:
        if self.random and not isinstance(rng, Generator):
            raise TypeError("This transform draws random numbers. Use it with random_map, or pass a NumPy Generator.")
        if isinstance(element, dict):
            if "image" not in element:
                raise ValueError(f'The image of a dict must be at "image", but its keys are {list(element)}.')
            return element | {"image": self._of_array(element["image"], rng)}
        if isinstance(element, tuple | list) and element:
            return getattr(element, "_make", type(element))([self._of_array(element[0], rng), *element[1:]])
        return self._of_array(element, rng)

    def _of_array(self, image: Any, rng: Generator | None) -> Images:
        array = np.asarray(image)
        # A batch of grey images without their last axis would pass for one image with many channels.
        single = array.ndim == 3 and array.shape[-1] <= _MOST_CHANNELS
        if not (single or array.ndim == 4) or 0 in array.shape[-3:]:
            raise ValueError(
                f"An image has the shape [height, width, 1 to {_MOST_CHANNELS} channels], and a batch [count, height, "
                f"width, channels], but this is {array.shape}. Give grey images a last axis with images[..., None], "
                "and batch those with more channels first."
            )
        return self.apply(array[None], rng)[0] if single else self.apply(array, rng)


def _size(what: str, size: Any, least: int = 1) -> tuple[int, int]:
    pair = size if isinstance(size, tuple | list) else (size, size)
    if len(pair) != 2:
        raise ValueError(f"{what} must be one number or (height, width), but is {size!r}.")
    return whole(what, pair[0], least), whole(what, pair[1], least)


def _number(what: str, value: Any, most: float) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= most):
        raise ValueError(f"{what} must be a number from 0 to {most}, but is {value!r}.")
    return float(value)


def _interval(what: str, pair: Any, most: float) -> tuple[float, float]:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(end, numbers.Real) for end in pair)
    if not (is_pair and 0 < pair[0] <= pair[1] <= most):
        raise ValueError(f"{what} must be (low, high) with 0 < low ≤ high ≤ {most}, but is {pair!r}.")
    return pair[0], pair[1]


def _fitting(fill: float, images: Images) -> float:
    if np.issubdtype(images.dtype, np.integer) and narrowed(np.array(fill, float), images.dtype) != fill:
        raise ValueError(f"Images of {images.dtype} cannot hold the fill {fill}. Choose another, or normalize first.")
    return fill


def _factors(rng: Generator, amount: float, values: Images) -> Images:
    return rng.uniform(1 - amount, 1 + amount, (len(values), 1, 1, 1)).astype(values.dtype)


def compose(*transforms: Transform) -> Transform:
    """The transforms, from first to last."""
    for transform in transforms:
        if not isinstance(transform, Transform):
            raise TypeError(
                f"compose takes transforms, as in compose(random_flip(), cutout(8)), but got {transform!r}. "
                "Wrap a function of a batch and an rng in Transform."
            )

    def apply(images: Images, rng: Generator | None) -> Images:
        for transform in transforms:
            images = transform.apply(images, rng)
        return images

    return Transform(apply, any(each.random for each in transforms), all(each.by_example for each in transforms))


def random_flip(*, horizontal: bool = True, vertical: bool = False, probability: float = 0.5) -> Transform:
    """Mirrors left and right, top and bottom, or each by its own draw."""
    _number("random_flip's probability", probability, 1)

    def apply(images: Images, rng: Generator) -> Images:
        images = images.copy()
        for axis in [2] * horizontal + [1] * vertical:
            chosen = rng.random(len(images)) < probability
            images[chosen] = np.flip(images[chosen], axis)
        return images

    return Transform(apply, by_example=True)


def random_crop(size: Size | None = None, padding: Size = 0, fill: float = 0) -> Transform:
    """Adds `padding` pixels of `fill` on every side, and cuts out any window of `size`: by default, the image's own."""
    wanted = None if size is None else _size("random_crop's size", size)
    border = _size("random_crop's padding", padding, 0)

    def apply(images: Images, rng: Generator) -> Images:
        height, width = wanted or images.shape[1:3]
        padded = framed(images, *border, _fitting(fill, images))
        count, rows, columns, channels = padded.shape
        if height > rows or width > columns:
            raise ValueError(
                f"random_crop cannot cut {height}×{width} from {rows}×{columns}, padding included. "
                "Add padding, or resize first."
            )
        windows = np.lib.stride_tricks.sliding_window_view(padded, (height, width, channels), axis=(1, 2, 3))
        top, left = rng.integers(rows - height + 1, size=count), rng.integers(columns - width + 1, size=count)
        crops: Images = windows[np.arange(count), top, left, 0]
        return crops

    return Transform(apply, by_example=True)


def resize(size: Size) -> Transform:
    """Bilinear, and smoothed when it shrinks."""
    new = _size("resize's size", size)
    return Transform(
        lambda images, _: resample_boxes(images, np.array([[0.0, 0.0, *images.shape[1:3]]]), new),
        random=False,
        by_example=True,
    )


def random_resized_crop(
    size: Size, scale: tuple[float, float] = (0.08, 1.0), ratio: tuple[float, float] = (3 / 4, 4 / 3)
) -> Transform:
    """Resizes a box from anywhere in the image.

    The box's share of the area is uniform in `scale`, and its width over its height is log-uniform in `ratio`. One that
    does not fit is shrunk until it does.
    """
    new = _size("random_resized_crop's size", size)
    shares = _interval("random_resized_crop's scale", scale, 1)
    low, high = map(math.log, _interval("random_resized_crop's ratio", ratio, 1000))

    def apply(images: Images, rng: Generator) -> Images:
        count, height, width, _ = images.shape
        area, aspect = height * width * rng.uniform(*shares, count), np.exp(rng.uniform(low, high, count))
        extents = np.sqrt(np.stack([area / aspect, area * aspect], axis=1))
        extents /= np.maximum((extents / (height, width)).max(axis=1, keepdims=True), 1)
        corners = rng.random((count, 2)) * ((height, width) - extents)
        return resample_boxes(images, np.hstack([corners, extents]), new)

    return Transform(apply, by_example=True)


def random_rotation(degrees: float, fill: float = 0) -> Transform:
    """Turns about the centre by an angle uniform in ±`degrees`. Bilinear, with `fill` in the corners."""
    most = math.radians(_number("random_rotation's degrees", degrees, 180))
    return Transform(
        lambda images, rng: rotate(images, rng.uniform(-most, most, len(images)), _fitting(fill, images)),
        by_example=True,
    )


def random_brightness(amount: float) -> Transform:
    """`factor * image`, with a factor uniform in 1 ± `amount`."""
    _number("random_brightness's amount", amount, 1)

    def apply(images: Images, rng: Generator) -> Images:
        values = widened(images)
        return narrowed(values * _factors(rng, amount, values), images.dtype)

    return Transform(apply, by_example=True)


def random_contrast(amount: float) -> Transform:
    """`mean + factor * (image - mean)`, with the mean of each channel and a factor uniform in 1 ± `amount`."""
    _number("random_contrast's amount", amount, 1)

    def apply(images: Images, rng: Generator) -> Images:
        values = widened(images)
        mean = values.mean(axis=(1, 2), keepdims=True, dtype=np.float64).astype(values.dtype)
        return narrowed(mean + _factors(rng, amount, values) * (values - mean), images.dtype)

    return Transform(apply, by_example=True)


def cutout(size: Size, fill: float = 0) -> Transform:
    """Fills a rectangle that is centred on any pixel, and so may reach past an edge."""
    extents = _size("cutout's size", size)

    def apply(images: Images, rng: Generator) -> Images:
        covered = []
        for length, extent in zip(images.shape[1:3], extents, strict=True):
            offsets = np.arange(length) - rng.integers(length, size=(len(images), 1)) + extent // 2
            covered.append((offsets >= 0) & (offsets < extent))
        images = images.copy()
        images[covered[0][:, :, None] & covered[1][:, None, :]] = _fitting(fill, images)
        return images

    return Transform(apply, by_example=True)


def normalize(mean: float | Sequence[float], std: float | Sequence[float]) -> Transform:
    """`(image - mean) / std` in float32. Each is one number or one for each channel, in the image's own units."""
    shift, scale = np.array(mean, np.float32), np.array(std, np.float32)
    if max(shift.ndim, scale.ndim) > 1 or not (np.isfinite(shift).all() and (np.isfinite(scale) & (scale > 0)).all()):
        raise ValueError(
            f"normalize needs a finite mean and a positive std, for all channels or for each, but got {mean} and {std}."
        )

    def apply(images: Images, _: Generator | None) -> Images:
        if {shift.size, scale.size} - {1, images.shape[-1]}:
            raise ValueError(
                f"normalize has {shift.size} means and {scale.size} stds, but the images have {images.shape[-1]} "
                "channels. Give one number, or one for each channel."
            )
        return (images.astype(np.float32, copy=False) - shift) / scale

    return Transform(apply, random=False, by_example=True)
