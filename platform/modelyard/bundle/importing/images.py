"""Attaching image preprocessing to a program's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from modelyard.bundle.imported_encoders import PixelEncoder
from modelyard.bundle.importing.options import ImageOptions, Pixels
from modelyard.bundle.manifest import BundleError
from modelyard.bundle.recipe import Recipe, RecipeStep, input_slot
from modelyard.bundle.tensors import FREE, TensorSpec
from modelyard.bundle.transforms.images import MAX_SIDE, ResizeImage
from modelyard.tables import Field
from modelyard.tables.wording import count

FIELD = Field(name="image", type="image")
# What a byte is divided by, and then the mean and the deviation of each channel, in the model's order.
_PIXELS: dict[Pixels, tuple[float, list[float], list[float]]] = {
    "unit": (255, [0], [1]),
    "bytes": (1, [0], [1]),
    "signed": (255, [0.5], [0.5]),
    "imagenet": (255, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "caffe": (1, [103.939, 116.779, 123.68], [1]),
}


@dataclass(frozen=True)
class Feed:
    """`spec` is the input, with no free axis but perhaps the first."""

    spec: TensorSpec
    recipe: Recipe
    encoder: PixelEncoder
    warnings: list[str]


def plan(inputs: Sequence[TensorSpec], options: ImageOptions) -> Feed:
    if len(inputs) != 1:
        raise BundleError(f"Image preprocessing needs a model with one input, and this has {len(inputs):,}.")
    (spec,) = inputs
    if not 2 <= len(spec.shape) <= 4 or not (spec.dtype.startswith("float") or spec.dtype == "uint8"):
        raise BundleError(f"The input {spec} is not a batch of images.")
    first, channels, height, width = _geometry(spec, options)
    is_bytes = spec.dtype == "uint8"
    pixels = options.pixels or ("bytes" if is_bytes or max(options.mean or [0]) > 1 else "unit")
    divisor, mean, std = _PIXELS[pixels]
    mean, std = options.mean or mean, options.std or std
    if is_bytes and (divisor, mean, std) != _PIXELS["bytes"]:
        raise BundleError(f"The input {spec} takes bytes as they are, so they cannot be scaled.")
    if not {len(mean), len(std)} <= {1, channels}:
        raise BundleError(
            f"The model's images have {count(channels, 'channel')}. Give one mean and std, or one for each."
        )
    if options.resize and options.resize < max(height, width):
        raise BundleError(f"Resizing to {options.resize} leaves too little to cut {width}×{height} pixels from.")
    resize = ResizeImage(
        height=options.resize or height, width=options.resize or width, channels=channels, fit=options.fit
    )
    step = RecipeStep(node="import", transform=resize, reads=[input_slot(FIELD.name)], writes=["pixels"])
    encoder = PixelEncoder(
        column=FIELD.name,
        source=(resize.height, resize.width, channels),
        crop=(height, width),
        bgr=options.bgr or pixels == "caffe",
        divisor=divisor,
        mean=mean,
        std=std,
        channels_first=first,
    )
    rows = {
        2: [height * width * channels],
        3: [height, width],
        4: [channels, height, width] if first else [height, width, channels],
    }
    fixed = TensorSpec(name=spec.name, dtype=spec.dtype, shape=(spec.shape[0], *rows[len(spec.shape)]))
    if not spec.fits(fixed.shape):
        raise BundleError(f"Images of {width}×{height} pixels do not fit the input {spec}.")
    warnings = []
    if not (options.pixels or options.mean or options.std or is_bytes):
        warnings.append(
            'Pixels are scaled to between 0 and 1. If the model was trained otherwise, set the option "pixels".'
        )
    return Feed(fixed, Recipe(steps=[step], columns={FIELD.name: "pixels"}), encoder, warnings)


def sample() -> pl.DataFrame:
    """Two small pictures, which differ in every channel and from side to side."""
    from PIL import Image

    from modelyard.media.cells import data_url

    blotches = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
    return pl.DataFrame({FIELD.name: [data_url(Image.fromarray(pixels)) for pixels in blotches]})


def _geometry(spec: TensorSpec, options: ImageOptions) -> tuple[bool, Literal[1, 3], int, int]:
    """Whether the channels come first, how many there are, the height and the width."""
    row, first = spec.shape[1:], options.layout == "nchw"
    if len(row) == 3:
        if options.layout is None:
            first = row[0] in (1, 3)
            if first == (row[2] in (1, 3)):
                raise BundleError(f'Which axis of the input {spec} holds 1 or 3 channels? Set the option "layout".')
        channels, *sides = row if first else (row[2], row[0], row[1])
    else:
        channels, sides = 1, list(row) if len(row) == 2 else [FREE, FREE]
    height, width = options.height or sides[0], options.width or sides[1]
    if FREE in (height, width):
        raise BundleError(f"The input {spec} does not show the size of its images. Give their height and width.")
    if not 0 < min(height, width) <= max(height, width) <= MAX_SIDE:
        raise BundleError(f"The input {spec} takes images of more than {MAX_SIDE:,} pixels a side, which is the most.")
    if len(row) == 1 and row[0] == 3 * height * width:
        channels = 3
    if channels not in (1, 3, FREE):
        raise BundleError(f"The input {spec} has {channels:,} channels, and an image has 1 or 3.")
    return first, 1 if channels == 1 else 3, height, width
