from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, field_validator

from modelyard.bundle.recipe import BadRow
from modelyard.bundle.transforms.images import MAX_SIDE, ResizeImage
from modelyard.tables.wording import count, quote, size
from modelyard_training.components.data._memory import require_memory
from modelyard_training.graph.augmentation import Augmentation
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, Fault, Params, Picker
from modelyard_training.graph.rows import Derivation, NewColumn, Rows

ImageColumn = Annotated[str, Picker("column")]

# A pixel's byte, and the float that a learner makes of it.
_BYTES_TO_TRAIN = 1 + 4


class ResizeParams(Params):
    column: ImageColumn = Field("image", min_length=1, title="Column", description="The column of images.")
    height: int = Field(32, ge=1, le=MAX_SIDE, title="Height", description="In pixels.")
    width: int = Field(32, ge=1, le=MAX_SIDE, title="Width", description="In pixels.")
    channels: int = Field(3, ge=1, le=3, title="Channels", description="1 for grey, or 3 for colour.")
    fit: Literal["crop", "pad", "stretch"] = Field(
        "crop",
        title="Other proportions",
        description="crop keeps the centre, pad adds black, and stretch changes the proportions.",
    )

    @field_validator("channels")
    @classmethod
    def _is_grey_or_colour(cls, channels: int) -> int:
        if channels == 2:
            raise ValueError("should be 1 for grey, or 3 for colour")
        return channels

    def transform(self) -> ResizeImage:
        return ResizeImage.model_validate(self.model_dump(exclude={"column"}))

    def made(self) -> list[NewColumn]:
        return [NewColumn(self.column, "image", self.transform().block)]


def _require_images(table: TableSketch, name: str) -> None:
    if table.column(name).type != "image":
        others = [column.name for column in table.columns if column.type == "image"]
        remedy = f"Pick {quote(others[0])}." if others else "This table has none; read a dataset of images."
        raise Fault(f"{quote(name)} is not a column of images. {remedy}", param="column")


def _preview_resize(draft: Draft, params: ResizeParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{params.height}×{params.width}×{params.channels}"
    if table is None:
        return None
    _require_images(table, params.column)
    if params.column in table.blocks:
        raise Fault(f"{quote(params.column)} has been resized already. Take out one of the two steps.", param="column")
    draft.summary += f" · {size(table.rows * params.transform().block.width)}"
    return table.derive([params.column], params.made())


@component(
    "Resize images",
    "Features",
    preview=_preview_resize,
    role="columns",
    methods="Pillow's decoders and its bilinear filter, after EXIF rotation.",
)
def resize_images(step: Step, params: ResizeParams, table: Rows) -> Rows:
    """Decodes images and gives them one size. The model then takes image files of any size, and does the same."""
    transform, shape = params.transform(), f"{params.height}×{params.width}×{params.channels}"
    require_memory(
        table.rows * transform.block.width * _BYTES_TO_TRAIN,
        f"Training on {count(table.rows, 'image')} of {shape}",
        "Choose a smaller size, put a Sample before this step, or run with more memory.",
    )
    if missing := table.values(params.column).null_count():
        step.warn(f"{quote(params.column)} is missing in {count(missing, 'row')}, where the image counts as black.")
    try:
        resized = table.derive(step.node, [Derivation(transform, [params.column], params.made())])
    except BadRow as error:
        raise Fault(f"In {quote(params.column)}, row {error.index + 1:,}: {error.reason}") from error
    step.log(f"decoded {count(table.rows - missing, 'image')} at {shape}.")
    return resized


class AugmentParams(Params):
    column: ImageColumn = Field("image", min_length=1, title="Column", description="The column of resized images.")
    flip_horizontal: bool = Field(
        True, title="Flip left to right", description="Mirror half of the images. Switch it off for digits and text."
    )
    shift: float = Field(
        0.1, ge=0, le=0.5, title="Shift", description="Move each image by up to this share of its height and width."
    )
    crop: float = Field(
        0, ge=0, le=0.9, title="Crop", description="Cut away up to this share of the area, and enlarge the rest."
    )
    rotation: float = Field(0, ge=0, le=180, title="Rotation", description="Turn by up to this many degrees.")
    brightness: float = Field(0, ge=0, le=1, title="Brightness", description="Lighten or darken by up to this share.")
    contrast: Annotated[float, ADVANCED] = Field(
        0, ge=0, le=1, title="Contrast", description="Raise or lower the contrast by up to this share."
    )
    cutout: Annotated[float, ADVANCED] = Field(
        0, ge=0, le=0.9, title="Cutout", description="Black out a patch with this share of the height and width."
    )
    flip_vertical: Annotated[bool, ADVANCED] = Field(
        False, title="Flip upside down", description="Mirror half of the images, as suits views from above."
    )


def _preview_augment(draft: Draft, params: AugmentParams, table: TableSketch | None) -> TableSketch | None:
    changes = [name.partition("_")[0] for name, value in params if value and name != "column"]
    draft.summary = ", ".join(dict.fromkeys(changes)) or None
    if not changes:
        draft.warn("Every change is switched off, so this step does nothing.")
    if table is not None:
        _require_images(table, params.column)
        if params.column not in table.blocks:
            raise Fault(f"{quote(params.column)} has no size yet. Put Resize images before this step.", param="column")
    return table


@component(
    "Augment images",
    "Features",
    preview=_preview_augment,
    role="rows",
    methods="keel.data.image: flips, padded and resized crops, bilinear rotation, brightness, contrast and cutout.",
)
def augment_images(step: Step, params: AugmentParams, table: Rows) -> Rows:
    """Has a network see each training image changed a little, anew in each epoch. Validation, evaluation, serving and
    other learners see the images as they are.
    """
    augmentation = Augmentation(**params.model_dump(exclude={"column"}))
    return replace(table, augmented=table.augmented | {table.slots[params.column]: augmentation})
