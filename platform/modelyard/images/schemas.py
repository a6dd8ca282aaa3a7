from datetime import datetime
from typing import Annotated, Literal, Self

from ninja import Schema
from pydantic import BaseModel, Field, StringConstraints, model_validator

from modelyard import media
from modelyard.core.schemas import MAX_OFFSET, Input, Name

Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Label = Annotated[int, Field(ge=-1, le=MAX_OFFSET, description="A class's id, or -1 for none.")]
Seen = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="The draft's revision when you last looked.")]


class ImageManifestOut(media.Manifest):
    """A label's number is its place in `classes`."""


class Filter(BaseModel):
    label: Label | None = None
    split: Literal["train", "validation", "test"] | None = None
    search: str = Field("", max_length=200, description="Part of a path, in any case.")


class GalleryQuery(Filter):
    limit: int = Field(48, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class ImageOut(Schema):
    position: int = Field(description="In the version, from 0.")
    path: str
    label: Label
    split: str | None
    width: int
    height: int
    mode: str
    format: str
    size: int
    thumbnail: str = Field(description="A `data:` address.")


class ClassOut(Schema):
    id: int
    name: str
    count: int


class GalleryOut(Schema):
    items: list[ImageOut]
    count: int
    classes: list[ClassOut] = Field(description="Counted among the images that pass `split` and `search`.")
    unlabelled: int
    splits: list[str]


class DraftGalleryOut(GalleryOut):
    revision: int


class DigestsIn(Input):
    digests: list[Digest] = Field(max_length=1000)


class DigestsOut(Schema):
    digests: list[str]


class DraftOut(Schema):
    id: str
    dataset_id: str
    base: int = Field(description="The version whose images it labels.")
    latest: int = Field(description="The version that publishing applies the changes to.")
    revision: int
    changed: int = Field(description="The images whose class is not the one that they have in the base.")
    classes_changed: bool
    editors: list[str]
    can_undo: bool = Field(description="Whether you have a step to undo.")
    created_at: datetime


class CurrentDraft(Schema):
    draft: DraftOut | None


class LabelsIn(Input):
    """Give `positions` or `matching`."""

    label: Label
    positions: list[Annotated[int, Field(ge=0, le=MAX_OFFSET)]] | None = Field(None, max_length=100_000)
    matching: Filter | None = None
    seen: Seen

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if (self.positions is None) == (self.matching is None):
            raise ValueError("give either positions or matching")
        return self


class EditOut(Schema):
    draft: DraftOut
    count: int = Field(description="The images whose label changed.")
    skipped: int = Field(description="Those left alone, because someone else has labelled them since.")
    first: int | None = Field(description="The position of the first that changed.")


class ClassIn(Input):
    name: Name


class SeenIn(Input):
    seen: Seen


class SeenQuery(BaseModel):
    seen: Seen
