"""IDX, NPY and NPZ."""

import gzip
import io
from pathlib import Path

import numpy as np
import pytest

from modelyard.media import Limits, MediaError
from tests.support.images import idx, npz, write_folder, zipped
from tests.support.requirements import require_file

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 10, 3), np.uint8)
GREY, Y = PIXELS[..., 0], np.array([0, 1, 2, 0, 1, 2], np.uint8)


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def test_fashion_mnist_finds_its_labels_beside_it(read):
    folder = Path(require_file("/usr/share/datasets/fashion-mnist", "dataset-fashion-mnist"))
    result = read(folder / "t10k-images-idx3-ubyte.gz")
    pixels, labels = result.images.to_numpy(dtype="uint8")
    assert pixels.shape == (10_000, 28, 28, 1)
    assert pixels.tobytes() == gzip.decompress((folder / "t10k-images-idx3-ubyte.gz").read_bytes())[16:]
    assert labels.tolist() == list(gzip.decompress((folder / "t10k-labels-idx1-ubyte.gz").read_bytes())[8:])
    assert [(tally.name, tally.count) for tally in result.profile.classes] == [(str(n), 1000) for n in range(10)]


def test_a_folder_of_idx_files_pairs_each_split_with_its_labels(read, tmp_path):
    files = {"train-images.idx3-ubyte": idx(GREY), "train-labels.idx1-ubyte": idx(Y), "README": b"hello"}
    files |= {"t10k-images-idx3-ubyte.gz": gzip.compress(idx(GREY[::-1])), "t10k-labels-idx1-ubyte": idx(Y[::-1])}
    files["train-images.idx3-ubyte.gz"] = gzip.compress(idx(GREY))
    result = read(write_folder(tmp_path / "mnist", files))
    assert result.places == [("test", str(y)) for y in Y[::-1]] + [("train", str(y)) for y in Y]
    assert result.warnings == ""
    numbers = np.array([[1.5, -2], [3, 4]], ">f4")
    np.testing.assert_array_equal(read(idx(numbers, 0x0D), "numbers").images.arrays()["numbers"], numbers)


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": PIXELS, "y": Y},
        {"images": PIXELS.transpose(0, 3, 1, 2), "labels": Y[:, None], "ids": np.arange(6)},
        {"X": np.asfortranarray(PIXELS / 255), "Y": np.eye(3)[Y]},
        {"data": PIXELS.astype(">f4"), "target": Y.astype(float)},
        {"arr_0": PIXELS / 127.5 - 1, "arr_1": Y.astype(str)},
    ],
)
def test_arrays_of_images_are_found_with_their_labels(read, arrays):
    result = read(npz(**arrays), "set.npz")
    pixels, labels = result.images.to_numpy(dtype="uint8")
    np.testing.assert_array_equal(pixels, PIXELS)
    assert labels.tolist() == Y.tolist()
    for name, array in result.images.arrays().items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)


def test_classes_take_their_names_and_labels_of_another_length_are_reported(read):
    result = read(npz(x=GREY, y=Y, class_names=["shirt", "bag", "coat"]), "set.npz")
    assert [label for _, label in result.places] == ["shirt", "bag", "coat"] * 2
    assert result.images.labels().tolist() == Y.tolist()
    assert '"y (5,)"' in read(npz(x=GREY, y=Y[:5]), "set.npz").warnings


def test_other_arrays_show_their_shapes_and_dtypes(read):
    result = read({"a.npz": npz(series=np.zeros((5, 20, 9)), rate=0.5, none=np.zeros((0, 3))), "b.npy": npy(["ab"])})
    assert [(array.name, array.shape, array.dtype) for array in result.profile.arrays] == [
        ("b", [1], "<U2"),
        ("none", [0, 3], "float64"),
        ("rate", [], "float64"),
        ("series", [5, 20, 9], "float64"),
    ]
    assert (len(result.images), result.images.arrays()["rate"]) == (0, 0.5)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_never_loaded(read, tmp_path):
    with pytest.raises(MediaError, match=r'"bad\.npy" holds pickled Python objects'):
        read(npz(x=GREY, bad=np.array([Trap(tmp_path / "ran")])), "set.npz")
    assert not (tmp_path / "ran").exists()


def test_headers_are_checked_before_the_data(read):
    vast = b"\0\0\x08\x03" + (60_000).to_bytes(4, "big") * 3
    for content, name, message in [
        (vast, "a-idx3-ubyte", "promises 216,000,000,000,000 bytes"),
        (gzip.compress(vast), "a-idx3-ubyte.gz", "MODELYARD_MAX_UNPACKED_MB"),
        (gzip.compress(idx(GREY)[:-1]), "a-idx3-ubyte.gz", "ends 1 bytes early"),
        (idx(GREY) + b"x", "a-idx3-ubyte", "holds more than"),
        (zipped({"x.npy": npy(GREY).replace(b"(6, 8, 10), }    ", b"(6, 8, 99999), } ")}), "a.npz", "promises"),
        (npy(GREY).replace(b"(6, 8,", b"(6,-8,"), "a.npy", "unusable header"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "a.npy", "unusable header"),
        (b"\x80\x04K\x01.", "a.npy", "not an IDX or NPY file"),
    ]:
        with pytest.raises(MediaError, match=message):
            read(content, name)
    with pytest.raises(MediaError, match="10 × 8 pixels"):
        read(npy(GREY), "a.npy", limits=Limits(pixels=79))
