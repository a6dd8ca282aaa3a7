"""What a set of images is like: its classes, sizes and modes, and what is wrong with it."""

import polars as pl
from pydantic import BaseModel

from modelyard.media.folders import SPLITS
from modelyard.media.manifest import Array, Contents, Mismatch
from modelyard.tables.wording import count, quote, quote_all

_SHOWN = 100
_COMMON_SIZES = 8


class Tally(BaseModel):
    name: str
    count: int


class Extent(BaseModel):
    least: int
    median: int
    most: int


class Duplicates(BaseModel):
    """Images with the same bytes. `copies` leaves out the first of each group, and the next two count groups."""

    copies: int
    across_classes: int
    across_splits: int
    groups: list[list[str]]


class UnreadableFile(BaseModel):
    path: str
    reason: str


class ImageProfile(BaseModel):
    """The lists of files hold the first hundred. `sizes` holds the commonest."""

    images: int
    bytes: int
    classes: list[Tally]
    unlabelled: int
    splits: list[Tally]
    width: Extent | None
    height: Extent | None
    sizes: list[Tally]
    modes: list[Tally]
    formats: list[Tally]
    duplicates: Duplicates
    unreadable_count: int
    unreadable: list[UnreadableFile]
    label_files: list[str]
    other_files: Mismatch
    rows_without_file: Mismatch
    files_without_row: Mismatch
    arrays: list[Array]

    def warnings(self) -> list[str]:
        found, twice = [], self.duplicates
        if self.unreadable:
            listed = quote_all([file.path for file in self.unreadable[:5]]) + (
                " and more" * (self.unreadable_count > 5)
            )
            found.append(f"Left out {count(self.unreadable_count, 'image')} that cannot be read: {listed}.")
        if twice.copies:
            first, copy = map(quote, twice.groups[0][:2])
            found.append(f"Found {count(twice.copies, 'duplicate image')}. For one, {copy} repeats {first}.")
        if twice.across_classes:
            found.append(f"Copies with different labels exist of {count(twice.across_classes, 'image')}.")
        if twice.across_splits:
            found.append(
                f"Copies in different splits, which flatter scores, exist of {count(twice.across_splits, 'image')}."
            )
        return found


def profile(contents: Contents) -> ImageProfile:
    index, manifest = contents.index, contents.manifest
    labelled, splits = dict(index["label"].value_counts().rows()), dict(index["split"].value_counts().rows())
    unreadable = contents.others.filter(role="unreadable")
    return ImageProfile(
        images=index.height,
        bytes=sum(array.size for array in manifest.arrays) or int(index["size"].sum()),
        classes=[Tally(name=name, count=labelled.get(name, 0)) for name in manifest.classes],
        unlabelled=labelled.get(None, 0),
        splits=[Tally(name=name, count=splits[name]) for name in SPLITS if name in splits],
        width=_extent(index["width"]),
        height=_extent(index["height"]),
        sizes=_tallies(index.select(pl.format("{} × {}", "width", "height")).to_series())[:_COMMON_SIZES],
        modes=_tallies(index["mode"]),
        formats=_tallies(index["format"]),
        duplicates=_duplicates(index),
        unreadable_count=unreadable.height,
        unreadable=[UnreadableFile(**row) for row in unreadable.select("path", "reason").head(_SHOWN).to_dicts()],
        label_files=contents.others.filter(role="labels")["path"].to_list(),
        other_files=Mismatch.of(contents.others.filter(role="other")["path"].to_list()),
        rows_without_file=manifest.rows_without_file,
        files_without_row=manifest.files_without_row,
        arrays=manifest.arrays,
    )


def _extent(sizes: pl.Series) -> Extent | None:
    ordered = sizes.sort()
    return Extent(least=ordered[0], median=ordered[len(ordered) // 2], most=ordered[-1]) if len(ordered) else None


def _tallies(values: pl.Series) -> list[Tally]:
    counted = sorted(values.alias("name").value_counts().rows(), key=lambda pair: (-pair[1], pair[0]))
    return [Tally(name=name, count=number) for name, number in counted[:_SHOWN]]


def _duplicates(index: pl.DataFrame) -> Duplicates:
    groups = (
        index.filter(pl.col("sha256").is_duplicated())
        .group_by("sha256", maintain_order=True)
        .agg(pl.col("path").head(10), pl.len(), pl.col("label", "split").drop_nulls().n_unique() > 1)
    )
    return Duplicates(
        copies=int(groups["len"].sum()) - groups.height,
        across_classes=int(groups["label"].sum()),
        across_splits=int(groups["split"].sum()),
        groups=groups.sort("label", "split", descending=True, maintain_order=True)["path"].head(_SHOWN).to_list(),
    )
