"""Bilinear sampling of batches of images, `[count, height, width, channels]`, in floating point."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Images: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]


def widened(images: Images) -> Images:
    """In float32, or in float64 where that would lose digits."""
    return images.astype(np.promote_types(images.dtype, np.float32), copy=False)


def narrowed(values: Images, dtype: np.dtype[Any]) -> Images:
    """Back in `dtype`. Integers are rounded, and stop at the ends of their range."""
    if dtype == np.bool_:
        return values >= 0.5
    if np.issubdtype(dtype, np.integer):
        values = np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype, copy=False)


def _weights(starts: Floats, extents: Floats, old: int, new: int) -> Floats:
    """`[count, new, old]`: a triangle round the centre of each new pixel, widened when shrinking so as not to alias."""
    steps = (extents / new)[:, None, None]
    centres = starts[:, None, None] + (np.arange(new)[:, None] + 0.5) * steps
    weights = np.maximum(1 - np.abs(np.arange(old) + 0.5 - centres) / np.maximum(steps, 1), 0)
    normalised: Floats = weights / weights.sum(axis=2, keepdims=True)
    return normalised


def resample_boxes(images: Images, boxes: Floats, size: tuple[int, int]) -> Images:
    """The box (top, left, height, width) of each image, or one box of all, stretched to `size`."""
    values = widened(images).transpose(0, 3, 1, 2)
    top, left, height, width = boxes.T
    rows = _weights(top, height, images.shape[1], size[0]).astype(values.dtype)[:, None]
    columns = _weights(left, width, images.shape[2], size[1]).astype(values.dtype)[:, None]
    stretched = rows @ np.ascontiguousarray(values) @ columns.swapaxes(2, 3)
    return narrowed(np.ascontiguousarray(stretched.transpose(0, 2, 3, 1)), images.dtype)


def framed(images: Images, rows: int, columns: int, fill: float) -> Images:
    """With a border of `fill` on every side."""
    count, height, width, channels = images.shape
    result = np.full((count, height + 2 * rows, width + 2 * columns, channels), fill, images.dtype)
    result[:, rows : rows + height, columns : columns + width] = images
    return result


def rotate(images: Images, radians: Floats, fill: float) -> Images:
    """Each image turned anticlockwise about its centre."""
    count, height, width, channels = images.shape
    values = framed(widened(images), 1, 1, fill)
    cos, sin = (part(radians).astype(values.dtype)[:, None, None] for part in (np.cos, np.sin))
    y = np.arange(height, dtype=values.dtype)[:, None] - (height - 1) / 2
    x = np.arange(width, dtype=values.dtype) - (width - 1) / 2
    # Coordinates in the framed image. Whatever lies further out is moved onto the frame.
    rows = np.clip(cos * y + sin * x + (height + 1) / 2, 0, height + 1)
    columns = np.clip(cos * x - sin * y + (width + 1) / 2, 0, width + 1)
    top, left = np.minimum(np.floor(rows), height), np.minimum(np.floor(columns), width)
    down, right = (rows - top)[..., None], (columns - left)[..., None]
    corner = (np.arange(count)[:, None, None] * (height + 2) + top.astype(np.intp)) * (width + 2) + left.astype(np.intp)
    pixels = values.reshape(-1, channels)
    upper, lower = (
        pixels.take(start, 0) * (1 - right) + pixels.take(start + 1, 0) * right
        for start in (corner, corner + width + 2)
    )
    return narrowed(upper * (1 - down) + lower * down, images.dtype)
