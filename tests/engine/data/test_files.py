import gzip
import struct
import sys

import numpy as np
import psutil
import pytest

from keel import data

VALUES = np.arange(60).reshape(10, 2, 3)


def idx(code, array):
    return bytes([0, 0, code, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


def read(array):
    return np.concatenate(list(data.from_arrays(array).batch(4)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "values.npy"


@pytest.mark.parametrize("array", [VALUES, np.asfortranarray(VALUES), VALUES.astype(">f4"), VALUES.astype(str)])
def test_npy_files_are_mapped(path, array):
    np.save(path, array)
    mapped = data.open_npy(path)
    assert isinstance(mapped, np.memmap) and not mapped.flags.writeable
    np.testing.assert_array_equal(read(mapped), array)
    np.save(path.with_name("empty.npy"), array[:0])
    assert data.open_npy(path.with_name("empty.npy")).shape == (0, 2, 3)


@pytest.mark.parametrize(("code", "dtype"), [(8, "u1"), (9, "i1"), (11, "i2"), (12, "i4"), (13, "f4"), (14, "f8")])
def test_idx_files_come_in_native_byte_order(path, code, dtype):
    path.write_bytes(idx(code, VALUES.astype(">" + dtype)))
    np.testing.assert_array_equal(read(data.open_idx(path)), VALUES.astype(dtype), strict=True)


def test_raw_files_are_read_by_dtype_shape_and_offset(path):
    path.write_bytes(b"abc" + VALUES.astype("<i2").tobytes())
    np.testing.assert_array_equal(read(data.open_raw(path, "<i2", (-1, 2, 3), offset=3)), VALUES)
    np.testing.assert_array_equal(read(data.open_raw(path, "<i2", (5,), offset=5)), [1, 2, 3, 4, 5])
    for shape, offset in [((-1, 7), 3), ((11, 6), 3), ((-1,), 999)]:
        with pytest.raises(ValueError, match="truncated"):
            data.open_raw(path, "<i2", shape, offset)


@pytest.mark.parametrize("reader", [pytest.param(data.open_npy, marks=pytest.mark.slow), data.open_idx])
def test_a_cut_or_altered_file_is_read_whole_or_refused_by_name(path, reader):
    array = VALUES[:2].astype("u1")
    np.save(path, array)
    whole = path.read_bytes() if reader is data.open_npy else idx(8, array)
    cases = [(whole[:end], "truncated") for end in range(len(whole))]
    for content, message in [*cases, (whole + b"x", "does not match its header"), (gzip.compress(whole), "Unpack")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            reader(path)
    for place in range(len(whole) - array.size):
        for byte in b"\0\xff-9(":
            path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            try:
                assert reader(path).nbytes == array.size
            except ValueError as error:
                assert str(path) in str(error)


def test_a_truncated_npy_file_is_refused_with_both_sizes(path):
    np.save(path, VALUES.astype("u1"))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match=r"truncated.*ends at byte 188, but the file has 187"):
        data.open_npy(path)


def test_objects_are_never_unpickled(path):
    np.save(path, np.array([{"a": 1}]))
    for reader in (data.open_npy, lambda path: data.open_raw(path, object, (1,))):
        with pytest.raises(ValueError, match="never unpickled"):
            reader(path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Other systems count mapped pages differently")
def test_reading_a_large_file_keeps_little_of_it_resident(path):
    count, width = 100_000, 1024
    with path.open("wb") as file:
        for start in range(0, count, 1000):
            file.write(np.arange(start, start + 1000, dtype="i4").repeat(width).tobytes())
    source, process = data.from_arrays(data.open_raw(path, "i4", (-1, width))), psutil.Process()
    before = process.memory_info().rss
    for dataset in (source.batch(100), source.shuffle(0).batch(500), source.shuffle(0).map(np.copy).batch(500)):
        total = 0
        for batch in dataset:
            total += int(batch[:, -1].sum())
            assert process.memory_info().rss - before < 100 << 20
        assert total == count * (count - 1) // 2


def test_large_maps_give_the_right_rows_and_keep_what_was_written_to_them(path):
    with path.open("wb") as file:
        file.truncate(80 << 20)
    for mode in ("c", "r+"):
        mapped = np.memmap(path, "i4", mode, shape=(80, 1 << 18))
        mapped[:, 0] = np.arange(80)
        dataset = data.from_arrays(mapped[:, :2]).shuffle(0)
        assert sorted(read(mapped[:, 0])) == sorted(row[0] for row in dataset) == list(range(80))
        assert next(iter(dataset.batch(80)))[:, 0].tolist() == [row[0] for row in dataset]
