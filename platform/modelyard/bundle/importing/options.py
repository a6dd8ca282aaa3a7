"""What a user can say about a model's file."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from modelyard.bundle.manifest import BundleError
from modelyard.bundle.names import is_inner_path
from modelyard.bundle.preprocessing import Scale
from modelyard.bundle.transforms.images import MAX_SIDE
from modelyard.tables.wording import quote

Pixels = Literal["unit", "bytes", "signed", "imagenet", "caffe"]
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("a name is empty")
    if any(char < " " or "\ud800" <= char <= "\udfff" for char in text):
        raise ValueError(f"{quote(text)} holds a control character")
    return text.strip()


def _distinct(names: list[str]) -> list[str]:
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        places = [place for place, other in enumerate(names, 1) if other == name]
        raise ValueError(f"{quote(name)} is both name {places[0]:,} and name {places[1]:,}; make them differ")
    return names


Name = Annotated[str, Field(max_length=300), AfterValidator(_name)]
Names = Annotated[list[Name], Field(min_length=1, max_length=50_000), AfterValidator(_distinct)]


class ImageOptions(BaseModel):
    """How an image file becomes the model's input. What is left out is taken from the input's shape and dtype."""

    model_config = ConfigDict(extra="forbid")

    height: Side | None = None
    width: Side | None = None
    fit: Literal["crop", "pad", "stretch"] = "crop"
    resize: Side | None = Field(
        default=None, description="Scale the shorter side to this, and then cut out the centre."
    )
    pixels: Pixels | None = Field(
        default=None,
        description="unit: 0 to 1. bytes: 0 to 255. signed: -1 to 1. imagenet: as torchvision. caffe: BGR.",
    )
    mean: list[FiniteFloat] | None = Field(
        default=None, min_length=1, max_length=3, description="Subtracted from each channel."
    )
    std: list[Scale] | None = Field(
        default=None, min_length=1, max_length=3, description="Then each is divided by this."
    )
    bgr: bool = False
    layout: Literal["nchw", "nhwc"] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.height is None) != (self.width is None):
            raise ValueError("give both the height and the width, or neither")
        if self.resize and self.fit != "crop":
            raise ValueError("resize cuts out the centre, so it needs the fit crop")
        return self


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    classes: Names | None = Field(default=None, description="A classifier's class names, in the order of its scores.")
    output: str | None = Field(
        default=None, max_length=1000, description="The output that holds the scores or the number."
    )
    scores: Literal["logits", "probabilities"] | None = Field(default=None, description="Found by trial, if left out.")
    columns: Names | None = Field(default=None, description="A name for each feature. The model then takes a table.")
    example_row: list[FiniteFloat] | None = Field(
        default=None, max_length=50_000, description="A value for each of `columns`, for sample requests and forms."
    )
    target: Name | None = Field(default=None, description="The name of the column that it predicts.")
    image: ImageOptions | None = Field(default=None, description="The model then takes image files.")
    shapes: dict[Annotated[str, Field(max_length=1000)], Annotated[list[PositiveInt], Field(max_length=32)]] = Field(
        default={}, max_length=1000, description="For inputs with free axes, shapes on which the model runs."
    )
    entry: str | None = Field(
        default=None, max_length=1000, description="The Python file, among its own, that defines `load` and `predict`."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.entry is not None and not (is_inner_path(self.entry) and self.entry.endswith(".py")):
            raise ValueError("the entry should be the path of a Python file within the model's folder")
        if self.image and self.columns:
            raise ValueError("a model takes either images or columns")
        if self.example_row is not None and len(self.example_row) != len(self.columns or ()):
            raise ValueError("an example row needs the columns' names, and a value for each")
        if self.classes and len(self.classes) < 2:
            raise ValueError("a classifier needs at least two class names")
        if any("\0" in name for name in (self.output or "", *self.shapes)):
            raise ValueError("a tensor's name holds a NUL character")
        return self

    def refuse(self, noun: str, *allowed: str) -> None:
        """An option that would have no effect is a mistake."""
        for name in self.model_dump(exclude_defaults=True):
            if name not in allowed:
                raise BundleError(f'The option "{name}" does not apply to {noun}. Leave it out.')


def parse_options(given: dict[str, Any]) -> ImportOptions:
    try:
        return ImportOptions.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        subject = f"The option {quote(place)} is" if place else "The options are"
        raise BundleError(f"{subject} wrong: {first['msg'].removeprefix('Value error, ')}.") from None
