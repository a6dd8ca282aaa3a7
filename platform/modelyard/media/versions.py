"""Carrying labels from one version of a set of images to another."""

import polars as pl

from modelyard.media import names
from modelyard.media.manifest import Contents
from modelyard.tables.wording import count


def follow(labelled: pl.DataFrame, index: pl.DataFrame) -> dict[str, str | None]:
    """The labels of some images of another version, by the paths that those images have in `index`.

    An image is known by its content, and among copies by its path.
    """
    labelled, index = labelled.select("path", "sha256", "label"), index.select("path", "sha256")
    stayed = labelled.join(index, on=["path", "sha256"], how="semi")
    gone = labelled.join(index, on=["path", "sha256"], how="anti").unique("sha256", keep="first").drop("path")
    moved = index.filter(pl.col("sha256").is_unique()).join(gone, on="sha256")
    return dict(moved.select("path", "label").rows()) | dict(stayed.select("path", "label").rows())


def keeping_labels(contents: Contents, previous: pl.DataFrame, warnings: list[str]) -> Contents:
    """Uploading a folder again must not undo the labelling that was done on the site without a word."""
    earlier = follow(previous.filter(pl.col("label").is_not_null()), contents.index)
    now = contents.index["label"]
    before = pl.Series([earlier.get(path) for path in contents.index["path"]], dtype=pl.String)
    if changed := int((now != before).sum()):
        warnings.append(f"The upload overrules the label that the previous version gave {count(changed, 'image')}.")
    kept = before.filter(now.is_null()).drop_nulls()
    if kept.is_empty():
        return contents
    warnings.append(f"The previous version's label was kept for {count(len(kept), 'image')} that came without one.")
    classes = sorted({*contents.manifest.classes, *kept}, key=names.natural)
    index = contents.index.with_columns(label=now.fill_null(before))
    return Contents(contents.manifest.model_copy(update={"classes": classes}), index, contents.others)
