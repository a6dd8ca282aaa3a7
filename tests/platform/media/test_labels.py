"""Classes and splits, from folders and from tables."""

import pytest

from modelyard.media import MediaError
from tests.support.images import numbered, write_folder

TRAIN, VALIDATION, TEST = "train", "validation", "test"

LAYOUTS = {
    "flat": {"1.png": (None, None), "2.png": (None, None)},
    "one wrapper": {"holiday/1.png": (None, None)},
    "a folder of images": {"set/images/1.png": (None, None)},
    "one class": {"pets/cat/1.png": (None, "cat")},
    "wrapped twice": {"f/f/rose/1.png": (None, "rose"), "f/f/tulip/1.png": (None, "tulip")},
    "a stray": {"s/cover.png": (None, None), "s/all/a/1.png": (None, "a"), "s/all/b/1.png": (None, "b")},
    "splits": {"d/Train/a/1.png": (TRAIN, "a"), "d/val/a/1.png": (VALIDATION, "a"), "d/test/1.png": (TEST, None)},
    "splits in classes": {"a/train/1.png": (TRAIN, "a"), "a/test/1.png": (TEST, "a"), "b/train/1.png": (TRAIN, "b")},
    "a class called train": {"bus/1.png": (None, "bus"), "train/1.png": (None, "train")},
    "and within splits": {
        "train/train/1.png": (TRAIN, "train"),
        "train/bus/1.png": (TRAIN, "bus"),
        "test/test tube/1.png": (TEST, "test tube"),
    },
    "doubled splits": {
        "seg_train/seg_train/sea/1.png": (TRAIN, "sea"),
        "seg_test/seg_test/sea/1.png": (TEST, "sea"),
        "seg_pred/seg_pred/1.png": (None, None),
    },
    "images in classes": {"train/n1/images/1.png": (TRAIN, "n1"), "val/images/1.png": (VALIDATION, None)},
    "Chinese": {"训练集/猫/1.png": (TRAIN, "猫"), "测试集/猫/1.png": (TEST, "猫")},
    "unlabelled": {"None/1.png": (None, "None"), "photos/1.png": (None, "photos"), "unlabeled/1.png": (None, None)},
    "nested": {"cat/siamese/1.png": (None, "cat"), "cat/manx/1.png": (None, "cat"), "dog/1.png": (None, "dog")},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_folders_give_classes_and_splits(read, layout):
    result = read(numbered(*layout))
    whole = {path: min((name for name in layout if name.endswith(path)), key=len) for path in result.labels}
    assert dict(zip(whole.values(), result.places, strict=True)) == layout


def test_classes_that_are_numbers_are_in_their_order(read):
    result = read(numbered("10/a.png", "2/a.png", "1/a.png"))
    assert (result.manifest.classes, result.images.labels().tolist()) == (["1", "2", "10"], [0, 1, 2])


FILES = numbered("set/images/Cat 1.PNG", "set/images/0002.png", "set/images/é.png")
TABLES = {
    "plain": "file,label\nCat 1.PNG,a\n0002.png,b\né.png,a\n".encode(),
    "paths": "y;path\na;C:\\old\\images\\cat 1.png\nb;./images/0002.png\na;set/images/e\u0301.png\n".encode(
        "utf-8-sig"
    ),
    "stems": "id,breed\nCat 1,a\n2,b\né,a\n".encode("cp1252"),
    "addresses": "url,kind\nhttp://x/Cat%201.PNG?s=1,a\n0002.jpg,b\né.png,a\n".encode(),
    "no header": "Cat 1.PNG,a\n0002.png,b\né.png,a\n".encode(),
    "more columns": ",name,width,class\n0,Cat 1.PNG,1,a\n1,0002.png,2,b\n2,é.png,3,a\n".encode(),
    "one-hot": "filename, a, b\nCat 1.PNG, 1, 0\n0002.png, 0, 1\né.png, 1, 0\n".encode(),
    "Chinese": "文件名,标签\nCat 1.PNG,a\n0002.png,b\né.png,a\n".encode("utf-16"),
    "spaces": "Cat 1.PNG a\n0002.png b\né.png a\n".encode(),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_names_files_as_people_write_them(read, table):
    result = read(FILES | {"set/meta.csv": table})
    assert result.labels == {"images/0002.png": "b", "images/Cat 1.PNG": "a", "images/é.png": "a"}
    assert result.warnings == ""


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["01", "1", "None"], ["01", "1", "None"]),
        (["Yes", "No", ""], ["Yes", "No", None]),
        (["1.0", "", "2.0"], ["1", None, "2"]),
    ],
)
def test_labels_stay_as_they_were_written(read, cells, labels):
    table = "file,label\n" + "".join(f"{n}.png,{cell}\n" for n, cell in enumerate(cells))
    assert list(read(numbered("0.png", "1.png", "2.png") | {"l.csv": table}).labels.values()) == labels


def test_rows_and_files_that_do_not_match_are_reported(read):
    files = numbered("p1/a.png", "p1/same.png", "p2/same.png", "p2/alone.png")
    result = read(files | {"l.csv": "file,label\na.png,x\ngone.png,y\nsame.png,y\na.png,z\np1/alone.png,x\n"})
    assert result.labels == {"p1/a.png": "x", "p1/same.png": None, "p2/alone.png": None, "p2/same.png": None}
    assert result.profile.rows_without_file.examples == ["gone.png", "p1/alone.png"]
    assert result.profile.files_without_row.examples == ["p1/same.png", "p2/alone.png", "p2/same.png"]
    for part in ("several images have the name", "another label", "No row of labels names 3 images"):
        assert part in result.warnings


def test_each_split_has_its_own_table_and_a_sample_submission_is_none(read):
    tables = {"train.csv": "id,label\n1,a\n2,b\n", "sample_submission.csv": "id,label\n1,z\n"}
    result = read(numbered("train/1.png", "train/2.png", "test/1.png") | tables)
    assert (result.places, result.warnings) == ([(TEST, None), (TRAIN, "a"), (TRAIN, "b")], "")
    result = read(numbered("1.png", "2.png") | {"all.csv": "file,set,tag\n1.png,Training,a\n2.png,val,b\n"})
    assert result.places == [(TRAIN, "a"), (VALIDATION, "b")]


def test_an_unknown_split_is_reported_and_the_known_ones_stand(read):
    result = read(numbered("1.png", "2.png") | {"all.csv": "file,split,tag\n1.png,train,a\n2.png,spare,b\n"})
    assert result.places == [(TRAIN, "a"), (None, "b")]
    assert '"spare" in "all.csv"' in result.warnings


@pytest.mark.parametrize(
    "table",
    [{"l.json": '{"1.png": "cat", "2.png": "dog"}'}, {"l.csv": "file,^a.*$,*\n1.png,cat,1\n2.png,dog,1\n"}],
    ids=["a mapping", "names like patterns"],
)
def test_unusual_tables_give_their_labels(read, table):
    assert read(numbered("1.png", "2.png") | table).labels == {"1.png": "cat", "2.png": "dog"}


def test_classes_that_differ_only_in_case_are_reported(read):
    assert '"Cat", "cat" were kept apart' in read(numbered("Cat/1.png", "cat/2.png")).warnings


def test_a_guessed_column_is_named_and_yields_to_folders_or_to_the_user(read):
    table = {"m.csv": "file,age,sex\n1.png,30,f\n2.png,40,m\n3.png,50,f\n"}
    flat, sorted_ = numbered("1.png", "2.png", "3.png") | table, numbered("a/1.png", "a/2.png", "b/3.png") | table
    assert read(flat).manifest.classes == ["f", "m"]
    assert 'the column "sex" of "m.csv", which is a guess' in read(flat).warnings
    assert read(sorted_).manifest.classes == ["a", "b"]
    assert read(sorted_, label_column="age").manifest.classes == ["30", "40", "50"]
    with pytest.raises(MediaError, match=r'no column "agee".*"age"'):
        read(flat, label_column="agee")


def test_a_table_given_apart_overrules_those_inside(read, tmp_path):
    write_folder(tmp_path, {"mine.csv": b"file,label\n1.png,new\n", "wrong.csv": b"file,label\n9.png,new\n"})
    files = numbered("w/1.png") | {"w/labels.csv": b"file,label\n1.png,old\n"}
    for source in (files, write_folder(tmp_path, files) / "w"):
        assert read(source, label_file=tmp_path / "mine.csv").manifest.classes == ["new"]
    with pytest.raises(MediaError, match="None of its cells names an image"):
        read(files, label_file=tmp_path / "wrong.csv")
