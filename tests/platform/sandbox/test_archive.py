import io
import os
from pathlib import Path

import pytest

from modelyard.sandbox import archive, untrusted


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/key").write_text("the site's secret")
    (folder := tmp_path / "checkpoints").mkdir()
    (folder / "weights").write_text("seven")
    return folder


def packed(folder, listing=None):
    archive.pack(folder, archive.listing(folder) if listing is None else listing, copy := io.BytesIO())
    return copy.getvalue()


def test_a_folder_comes_back_with_its_times_and_links_but_nothing_from_beyond_them(folder, tmp_path):
    odd = Path("étape 1", os.fsdecode(b"\xff" * 200))
    (folder / odd.parent).mkdir()
    (folder / odd).touch(0o700)
    os.utime(folder / "weights", (1000, 1000))
    os.mkfifo(folder / "pipe")
    links = {"latest": Path("weights"), "file": tmp_path / "outside/key", "folder": tmp_path / "outside"}
    for name, target in links.items():
        (folder / name).symlink_to(target)

    copy = packed(folder)
    assert b"the site's secret" not in copy
    (restored := tmp_path / "restored").mkdir()
    archive.unpack(io.BytesIO(copy), restored)
    assert set(archive.listing(restored)) == {odd, odd.parent, Path("weights"), *map(Path, links)}
    assert {name: (restored / name).readlink() for name in links} == links
    assert ((restored / "latest").read_text(), (restored / "weights").stat().st_mtime) == ("seven", 1000)
    assert os.access(restored / odd, os.X_OK)


def test_a_link_in_place_of_the_folder_is_an_empty_folder(folder, tmp_path):
    (tmp_path / "swapped").symlink_to(tmp_path / "outside")
    assert archive.listing(tmp_path / "swapped") == {}


@pytest.mark.parametrize(
    "change", [Path.unlink, lambda file: file.write_text(""), lambda file: file.write_text("a" * 9)]
)
def test_a_copy_during_which_a_file_changed_is_refused(folder, change):
    listing = archive.listing(folder)
    change(folder / "weights")
    with pytest.raises(archive.Changed):
        packed(folder, listing)


def test_a_folder_is_removed_however_it_was_left(folder, tmp_path):
    (folder / "link").symlink_to(tmp_path / "outside")
    descriptor = os.open(folder, os.O_RDONLY)
    for _ in range(1100):
        os.mkdir("deeper", dir_fd=descriptor)
        descriptor, parent = os.open("deeper", os.O_RDONLY, dir_fd=descriptor), descriptor
        os.close(parent)
    os.close(descriptor)
    with pytest.raises(OSError, match="nested more than 100 deep"):
        archive.listing(folder)
    (folder / "deeper").chmod(0)
    untrusted.remove(folder)
    assert (folder.exists(), (tmp_path / "outside/key").exists()) == (False, True)
