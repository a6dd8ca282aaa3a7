"""Decoding one image: upright, with eight bits a channel, and no larger than is needed."""

import io
import math
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from modelyard.media import names
from modelyard.media.entries import Entry
from modelyard.media.limits import Limits

Fit = Literal["crop", "pad", "stretch"]

# Pillow's other decoders are little used or, as for EPS, start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")
THUMBNAIL, LARGE = 160, 1280
# What a browser shows as it is, with its media type.
BROWSER_FORMATS = {name: f"image/{name.lower()}" for name in ("JPEG", "PNG", "WEBP", "BMP", "GIF", "AVIF")}

_SUFFIXES = frozenset("jpg jpeg jpe jfif png apng webp bmp gif tif tiff ppm pgm pbm pnm avif mpo".split())  # noqa: SIM905
_UNSUPPORTED = frozenset("heic heif svg eps psd jp2 jxl ico tga pcx dcm dng cr2 nef arw exr".split())  # noqa: SIM905
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG\r\n", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_MODES = {
    "1": "grey", "L": "grey", "LA": "grey+alpha", "P": "palette", "PA": "palette", "I": "16-bit", "F": "float",
    "I;16": "16-bit", "I;16L": "16-bit", "I;16B": "16-bit", "I;16N": "16-bit",
}  # fmt: skip
GREY_MODES = frozenset({"grey", "grey+alpha", "16-bit", "float"})

# However many threads decode, only one at a time holds an image above this size.
_HUGE_PIXELS = 30 * 10**6
_huge = threading.Lock()


class Unreadable(Exception):
    """Says why, in a sentence."""


@dataclass(frozen=True, slots=True)
class Facts:
    """The size is that of the upright image."""

    width: int
    height: int
    mode: str
    format: str


@dataclass(frozen=True, slots=True)
class Previews:
    """`large` is empty if a browser can show the file itself."""

    thumbnail: bytes
    large: bytes


def has_image_name(name: str) -> bool:
    return names.suffix(name) in _SUFFIXES or names.suffix(name) in _UNSUPPORTED


def is_image(entry: Entry) -> bool:
    if entry.known or has_image_name(entry.name):
        return True
    start = entry.start(12)
    return start.startswith(_SIGNATURES) or (start.startswith(b"RIFF") and start.endswith(b"WEBP"))


def allow(pixels: int) -> None:
    """Pillow has a limit of its own, for the whole process, which must not be the lower one."""
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, pixels)


def check_size(entry: Entry, limits: Limits) -> None:
    """From the header alone. A file without a usable one is left for `examine` to explain."""
    try:
        with Image.open(entry.path, formats=FORMATS) as image:
            size = image.size
    except Image.DecompressionBombError:
        raise limits.too_many_pixels(entry.name) from None
    except Exception:
        return
    limits.check_pixels(entry.name, *size)


def examine(entry: Entry, *, previews: bool) -> tuple[Facts, Previews | None]:
    """Decodes to the last row, so that what passes here can be trained on."""
    if entry.damage or not entry.size:
        raise Unreadable(entry.damage or "The file is empty.")
    try:
        with Image.open(entry.path, formats=FORMATS) as image:
            mode, size = _MODES.get(image.mode, image.mode), image.size
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            small, orientation = _reduced(image, THUMBNAIL)
            facts = Facts(*(size[::-1] if orientation in _SIDEWAYS else size), mode, kind)
            if not previews:
                return facts, None
            # Browsers turn only JPEGs by their EXIF data.
            as_it_is = kind == "JPEG" or (kind in BROWSER_FORMATS and orientation == 1)
            return facts, Previews(encode(small), b"" if as_it_is else encode(_reduced(image, LARGE)[0]))
    except Exception as error:
        raise unreadable(error, entry.name) from error


def unreadable(error: Exception, name: str = "") -> Unreadable:
    """Pillow's decoders fail in many ways."""
    if isinstance(error, UnidentifiedImageError):
        if (ending := names.suffix(name)) in _UNSUPPORTED:
            return Unreadable(f"{ending.upper()} files are not read. Convert it to JPEG or PNG.")
        return Unreadable("It is not an image in a format that is read, or its header is damaged.")
    if "truncated" in str(error).lower() or "not enough" in str(error):
        return Unreadable("The file is truncated.")
    return Unreadable(f"The image is damaged ({names.tidy(str(error))[:100]}).")


def preview(file: Path | IO[bytes], side: int) -> Image.Image:
    """Upright, and at most `side` pixels each way."""
    with Image.open(file, formats=FORMATS) as image:
        return _reduced(image, side)[0]


def shrunk(image: Image.Image, side: int) -> Image.Image:
    """At most `side` pixels each way."""
    scale = min(1, side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def media_type(encoded: bytes) -> str:
    return "image/png" if encoded.startswith(b"\x89PNG") else "image/jpeg"


def encode(image: Image.Image) -> bytes:
    """Nothing of the user's file but its pixels is in the result."""
    out = io.BytesIO()
    image.info = {}
    if image.width * image.height <= 64 * 64:
        image.save(out, "PNG", compress_level=1)
    else:
        image.save(out, "JPEG", quality=75 if max(image.size) <= THUMBNAIL else 88)
    return out.getvalue()


def load(file: Path | IO[bytes], size: tuple[int, int], mode: str, fit: Fit) -> Image.Image:
    """Upright, in `mode`, and at `size`, a width and a height."""
    with Image.open(file, formats=FORMATS) as image:
        # Only JPEG can decode at a smaller size, and it states its orientation before its pixels.
        box = None
        if image.format in ("JPEG", "MPO"):
            wanted = size[::-1] if _orientation(image) in _SIDEWAYS else size
            scales = [want / have for want, have in zip(wanted, image.size, strict=True)]
            box = _draft(image, min(scales) if fit == "pad" else max(scales), mode)
        with _room_for(image):
            flat = plain(image)
            orientation = _orientation(image)
            flat = flat if flat.mode in (mode, "L") else flat.convert(mode)
            flat = fitted(flat, size[::-1] if orientation in _SIDEWAYS else size, fit, box)
            return _upright(flat, orientation).convert(mode)


def fitted(
    image: Image.Image, size: tuple[int, int], fit: Fit, extent: tuple[float, float] | None = None
) -> Image.Image:
    """`extent` is the image's true size where that is not whole, as after decoding at an eighth."""
    width, height = extent or image.size
    if fit == "pad":
        scale = min(size[0] / width, size[1] / height)
        inner = max(1, round(width * scale)), max(1, round(height * scale))
        canvas = Image.new(image.mode, size)
        corner = round((size[0] - inner[0]) / 2), round((size[1] - inner[1]) / 2)
        canvas.paste(image.resize(inner, Image.Resampling.BILINEAR, (0, 0, width, height)), corner)
        return canvas
    left = top = 0.0
    if fit == "crop":
        scale = max(size[0] / width, size[1] / height)
        left, top = max(0, (width - size[0] / scale) / 2), max(0, (height - size[1] / scale) / 2)
    return image.resize(size, Image.Resampling.BILINEAR, (left, top, width - left, height - top))


def _reduced(image: Image.Image, side: int) -> tuple[Image.Image, int]:
    _draft(image, side / max(image.size), "RGB")
    with _room_for(image):
        flat = plain(image)
        orientation = _orientation(image)
        return _upright(shrunk(flat, side), orientation), orientation


def _draft(image: Image.Image, scale: float, mode: str) -> tuple[float, float] | None:
    """Has a JPEG decoded at a half, a quarter or an eighth, where that leaves at least `scale` of it."""
    drafted = image.draft(mode, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    return drafted[1][2:] if drafted else None


def _room_for(image: Image.Image) -> "threading.Lock | nullcontext[None]":
    return _huge if image.width * image.height > _HUGE_PIXELS else nullcontext()


def _orientation(image: Image.Image) -> int:
    """1 for a TIFF that is loaded, which Pillow turns itself, and where the EXIF data is damaged."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:
        return 1
    return orientation if isinstance(orientation, int) else 1


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def plain(image: Image.Image) -> Image.Image:
    """Loaded, as L or RGB. What is transparent lies on white."""
    image.load()
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion clips at 255, which turns most 16-bit images white.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        full = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        return Image.fromarray(np.rint(values.clip(0, full) * (255 / full)).astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        white = Image.new("RGB", image.size, "white")
        white.paste(layer, mask=layer)
        return white
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")
