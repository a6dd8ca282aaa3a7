"""Folders, zips and tars: the same files give the same dataset, and bad ones are refused before anything is written."""

import gzip
import os
import struct
import tarfile
import zipfile

import pytest

from modelyard import media
from modelyard.media import Limits, MediaError
from tests.support.images import encoded, npz, numbered, picture, png_claiming, tarred, write_folder, zipped

PETS = numbered("pets/cat/2.png", "pets/cat/10.png", "pets/dog/1.png")
LITTER = dict.fromkeys(
    ["__MACOSX/pets/cat/._2.png", "pets/.DS_Store", "pets/dog/Thumbs.db", "pets/dog/._1.png", "pets/.git/a.png"], b"x"
)
LABELS = {"cat/2.png": "cat", "cat/10.png": "cat", "dog/1.png": "dog"}


def written(scratch):
    return [path for path in scratch.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "pack",
    [
        zipped,
        lambda files: zipped(files, method=zipfile.ZIP_BZIP2),
        lambda files: zipped(files, method=zipfile.ZIP_LZMA),
        lambda files: zipped({name.replace("/", "\\"): content for name, content in files.items()}),
        tarred,
        lambda files: tarred({f"./{name}": content for name, content in reversed(files.items())}, "gz"),
        lambda files: tarred(files, "bz2"),
        lambda files: tarred(files, "xz"),
        lambda files: zipped({"inner.tar.gz": tarred(files, "gz")}),
    ],
)
def test_every_kind_of_archive_reads_as_its_folder_does(read, tmp_path, pack):
    archive = read(pack(PETS | LITTER), "download")
    folder = read(write_folder(tmp_path / "here", PETS | LITTER) / "pets")
    assert list(archive.labels.items()) == list(LABELS.items())
    assert archive.index.equals(folder.index)
    assert (archive.warnings, archive.profile.other_files.count, archive.profile.unreadable) == ("", 0, [])


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("gbk", ["猫", "狗"]),
        ("gbk", ["猫", "a"]),
        ("gbk", ["小猫", "繁體貓"]),
        ("utf-8", ["猫", "狗"]),
        ("utf-8", ["кошка", "café"]),
        ("cp932", ["ねこ", "犬の写真表"]),
        ("cp950", ["小貓咪", "大狗狗照片"]),
        ("cp437", ["bébé", "Mädchen"]),
    ],
)
def test_names_without_a_stated_encoding_are_decoded(read, encoding, classes):
    files = numbered(*(f"{name}/{name}1.png" for name in classes))
    assert read(zipped(files, encoding)).labels == {f"{name}/{name}1.png": name for name in classes}


def test_gbk_names_in_tars_and_folders_and_decomposed_names_are_decoded(read, tmp_path):
    files = numbered("猫/一.png", "狗/二.png")
    on_disk = {os.fsdecode(name.encode("gbk")): content for name, content in files.items()}
    assert read(tarred(files, encoding="gbk")).manifest.classes == ["狗", "猫"]
    assert read(write_folder(tmp_path / "pets", on_disk)).manifest.classes == ["狗", "猫"]
    assert read(numbered("cafe\u0301/1.png", "café/2.png", "tea/\x07.png")).manifest.classes == ["café", "tea"]


@pytest.mark.parametrize("name", ["../x.png", "a/../../x.png", "/etc/x.png", "C:\\x.png", "..\\x.png", "猫/../../.x"])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_entry_that_points_outside_is_refused_before_anything_is_written(read, scratch, pack, name):
    with pytest.raises(MediaError, match="points outside its folder"):
        read(pack(PETS | {name: b"x"}))
    assert written(scratch) == []


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.BLKTYPE, tarfile.FIFOTYPE])
def test_links_and_devices_in_a_tar_are_refused(read, scratch, kind):
    member = tarfile.TarInfo("pets/cat/odd.png")
    member.type, member.linkname = kind, "2.png"
    with pytest.raises(MediaError, match=r"odd\.png\" is a (link|device)"):
        read(tarred(PETS, "gz", extra=[member]))
    assert written(scratch) == []


def test_links_in_ones_own_folder_are_followed_but_not_in_circles(read, tmp_path):
    folder = write_folder(tmp_path, PETS | numbered("elsewhere/1.png")) / "pets"
    (folder / "fox").symlink_to(tmp_path / "elsewhere")
    (folder / "dog" / "up").symlink_to(folder)
    assert read(folder).labels == LABELS | {"fox/1.png": "fox"}
    os.mkfifo(folder / "pipe.png")
    with pytest.raises(MediaError, match="a device, a pipe or a socket"):
        read(folder)


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "gz")])
@pytest.mark.parametrize(
    ("limits", "variable"),
    [(Limits(archive_entries=2), "ARCHIVE_ENTRIES"), (Limits(unpacked_bytes=10**5), "UNPACKED_MB")],
)
def test_past_a_limit_nothing_is_written(read, scratch, pack, limits, variable):
    with pytest.raises(MediaError, match=f"MODELYARD_MAX_{variable}"):
        read(pack(PETS | {"zeros.bin": bytes(10**5)}), limits=limits)
    assert written(scratch) == []


def test_bombs_are_refused_from_their_headers(read, scratch):
    member = tarfile.TarInfo("zeros.png")
    member.size = 5 * 2**30
    with pytest.raises(MediaError, match="200 times its size"):
        read(gzip.compress(member.tobuf()))
    member.type = tarfile.XHDTYPE
    with pytest.raises(MediaError, match="header is too long"):
        read(gzip.compress(member.tobuf(tarfile.GNU_FORMAT)))
    understated = bytearray(zipped(PETS))
    struct.pack_into("<HH", understated, len(understated) - 14, 1, 1)
    with pytest.raises(MediaError, match="more than 2 files"):
        read(bytes(understated), limits=Limits(archive_entries=2))
    assert written(scratch) == []


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 100_000])
def test_an_image_past_the_limit_on_pixels_refuses_the_upload(read, side):
    with pytest.raises(MediaError, match=r"huge\.png.*200 megapixels.*MODELYARD_MAX_IMAGE_MEGAPIXELS"):
        read(PETS | {"pets/dog/huge.png": png_claiming(side, side)})


def test_a_damaged_archive_never_loses_files_silently(read):
    tar = tarred(PETS)
    second = tar.index(b"pets/cat/10.png")
    for broken in (zipped(PETS)[:-30], tarred(PETS, "gz")[:-40], tar[:second], tar[:second] + b"?" + tar[second + 1 :]):
        with pytest.raises(MediaError, match="damaged or was cut short"):
            read(broken)
    flipped = bytearray(zipped(PETS, method=zipfile.ZIP_STORED))
    flipped[200] ^= 0xFF
    assert [(f.path, f.reason) for f in read(bytes(flipped)).profile.unreadable] == [
        ("cat/2.png", "It is damaged inside the zip.")
    ]


def test_an_upload_with_nothing_to_read_says_what_it_holds(read):
    locked = bytearray(zipped(PETS))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    for content, message in [
        ({"notes/a.doc": b"x"}, r"no images and no arrays.*a\.doc"),
        (LITTER, "It is empty"),
        ({"a.jpg": b"<html>"}, "None of the images can be read"),
        (bytes(locked), "password"),
        (b"", "empty, damaged or something else"),
    ]:
        with pytest.raises(MediaError, match=message):
            read(content)


def test_images_and_arrays_are_told_from_tables(tmp_path):
    table, logo = b"a,b\n1,2\n", encoded(picture())
    ours = {"a.zip": zipped(PETS | {"l.csv": table}), "b": tarred(PETS, "gz"), "c.npz": npz(x=[1]), "d.png": logo}
    theirs = {
        "e.csv": table,
        "f.csv.gz": gzip.compress(table),
        "g.zip": zipped({"t.csv": table, "logo.png": logo} | LITTER),
        "h.xlsx": zipped({"[Content_Types].xml": b""} | PETS),
        "i.csv": "a,b".encode("utf-16-be"),
    }
    write_folder(tmp_path, ours | theirs)
    assert {name for name in ours | theirs if media.recognises(tmp_path / name)} == set(ours)
