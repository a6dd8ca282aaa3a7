"""Small images and archives of them."""

import io
import struct
import tarfile
import zipfile
import zlib

import numpy as np
from PIL import Image


def picture(seed=0, size=(40, 30)):
    """Smooth, so that JPEG and resizing keep it, and unlike its own mirror images."""
    corners = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.BICUBIC)


def encoded(image, format="PNG", orientation=None, **options):
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def numbered(*names):
    """A different image under each name."""
    return {name: encoded(picture(seed)) for seed, name in enumerate(names)}


def png_claiming(width, height):
    """A few bytes whose header states this size."""
    content = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


class _Legacy(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return self.filename.encode("latin-1"), self.flag_bits


def zipped(files, encoding=None, method=zipfile.ZIP_DEFLATED):
    """With an encoding, names are written as Windows writes them: in it, and with no word of which it is."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            member = _Legacy(name.encode(encoding).decode("latin-1")) if encoding else zipfile.ZipInfo(name)
            archive.writestr(member, content, method)
    return out.getvalue()


def tarred(files, compression="", encoding="utf-8", extra=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}", format=tarfile.GNU_FORMAT, encoding=encoding) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for member in extra:
            archive.addfile(member)
    return out.getvalue()


def npz(**arrays):
    out = io.BytesIO()
    np.savez_compressed(out, **arrays)
    return out.getvalue()


def idx(array, code=0x08):
    return struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
