"""What folders say about the images in them: a class, a split, or nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from modelyard.tables.wording import quote

SPLITS = ("train", "validation", "test")

_SPLIT_WORDS = {
    "train": "train|training|trainset|traindata|训练|训练集|训练数据",
    "validation": "val|valid|validate|validation|valset|dev|eval|evaluation|验证|验证集|验证数据",
    "test": "test|testing|testset|testdata|t10k|测试|测试集|测试数据",
}
_SPLIT_OF = {word: split for split, words in _SPLIT_WORDS.items() for word in words.split("|")}
_GENERIC = re.compile(
    r"(jpe?g|png)?(images?|imgs?|pictures?|pics|photos?|files|data(sets?)?|jpe?g|png|raw|all)|图片|图像|数据集?"
)
_FILLER = re.compile(rf"{_GENERIC.pattern}|sets?|split|seg|dir|folder|final")
_NO_CLASS = re.compile(r"unlabell?ed|unsorted|未标注|无标签|未分类")


def words(name: str) -> list[str]:
    """`xTrain_2` gives x and train."""
    return re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_in(name: str) -> str | None:
    """The split that a file's or an array's name mentions, as `x_train` does."""
    found = {_SPLIT_OF[word] for word in words(name) if word in _SPLIT_OF}
    return found.pop() if len(found) == 1 else None


def split_named(name: str) -> str | None:
    """The split that a folder's name stands for. `training_set` is one, and `test tube` is not."""
    rest = [word for word in words(name) if not _FILLER.fullmatch(word)]
    return _SPLIT_OF.get(rest[0]) if len(rest) == 1 else None


@dataclass(frozen=True, slots=True)
class Place:
    label: str | None = None
    split: str | None = None


@dataclass
class _Folder:
    name: str
    path: str = ""
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    has_images: bool = False


def places(names: Sequence[str], wrappers: Sequence[str], warnings: list[str]) -> list[Place]:
    """For each image. `wrappers` are the folders that lay around all of them."""
    root, homes = _Folder(""), {}
    for path in dict.fromkeys(name.rpartition("/")[0] for name in names):
        folder = root
        for part in (*wrappers, *filter(None, path.split("/"))):
            folder = folder.folders.setdefault(part, _Folder(part))
        folder.has_images, folder.path = True, path
    nested = []
    for folder, split, classes in _visit(root, None, ()):
        label = classes[0].strip() if classes and not _NO_CLASS.fullmatch(classes[0].lower()) else None
        homes[folder.path] = Place(label or None, split)
        if len(classes) > 1:
            nested.append(classes)
    if nested:
        warnings.append(
            f"Folders inside a class's folder belong to that class: {quote('/'.join(nested[0]))} counts as "
            f"{quote(nested[0][0])}. For other classes, add a CSV of labels."
        )
    return [homes[name.rpartition("/")[0]] for name in names]


def _visit(
    folder: _Folder, split: str | None, classes: tuple[str, ...]
) -> Iterator[tuple[_Folder, str | None, tuple[str, ...]]]:
    if folder.has_images:
        yield folder, split, classes
    splitting = split is None and _holds_splits(folder)
    for child in folder.folders.values():
        if splitting:
            yield from _visit(child, split_named(child.name), classes)
        elif _only_wraps(child, folder, split):
            yield from _visit(child, split, classes)
        else:
            yield from _visit(child, split, (*classes, child.name))


def _holds_splits(folder: _Folder) -> bool:
    """Among `bus` and `car`, `train` is a class."""
    splits = [child for child in folder.folders.values() if split_named(child.name)]
    others = [name for name in folder.folders if not split_named(name) and not _NO_CLASS.fullmatch(name.lower())]
    if len({split_named(child.name) for child in splits}) > 1:
        return len(others) <= 3
    return bool(splits) and (not others or (len(others) == 1 and len(splits[0].folders) > 1))


def _only_wraps(child: _Folder, parent: _Folder, split: str | None) -> bool:
    if len(parent.folders) > 1:
        return False
    if _GENERIC.fullmatch("".join(words(child.name))) or child.name.lower() == parent.name.lower():
        return True
    if split:
        return len(child.folders) > 1 or split_named(child.name) == split
    return bool(child.folders) or not (parent.name or parent.has_images)
