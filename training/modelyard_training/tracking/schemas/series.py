"""What a run has logged over its steps, and its files."""

from typing import Annotated, Literal

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.core.schemas import MAX_OFFSET, Listing
from modelyard_training.tracking.schemas.runs import NonFinite

MOST_RUNS = 50

Runs = Annotated[list[Annotated[str, Field(max_length=200)]], Field(min_length=1, max_length=MOST_RUNS)]
Place = Annotated[float, Field(ge=-(2**63), le=2**63)]


class CurveQuery(BaseModel):
    runs: Runs
    names: list[str] = Field(min_length=1, max_length=200)
    axis: Literal["step", "time"] = Field("step", description="Time is in seconds since each run's start.")
    buckets: int = Field(1000, ge=1, le=5000)
    start: Place | None = None
    end: Place | None = None


class NonFinitePoint(Schema):
    index: int
    value: NonFinite


class MetricCurve(Schema):
    run_id: str
    name: str
    x: list[float]
    values: list[float | None] = Field(description="As they were logged. Null where `non_finite` has the value.")
    means: list[float | None] | None = Field(description="The mean of each point's bucket. Null if none is left out.")
    non_finite: list[NonFinitePoint]
    finite: int = Field(description="How many finite points the range holds.")
    numbered: bool = Field(description="All of its points have one step, so x counts them in the order of logging.")


class MetricCurves(Schema):
    curves: list[MetricCurve]


class MetricHistoryQuery(BaseModel):
    name: str
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    limit: int = Field(250_000, ge=1, le=1_000_000)


class MetricHistory(Schema):
    steps: list[int]
    values: list[float | NonFinite]
    times: list[int] = Field(description="In ms since 1970.")
    count: int


class ImageListing(Listing):
    runs: Runs


class TrackedImageQuery(BaseModel):
    name: str
    step: int
    index: int = Field(0, ge=0, le=MAX_OFFSET, description="Among the images of one step.")


class ImageSeries(Schema):
    name: str
    steps: dict[str, list[int]] = Field(description="By run, in order. A step comes once for each of its images.")


class HistogramSeries(Schema):
    name: str
    count: int


class HistogramQuery(BaseModel):
    name: str
    limit: int = Field(100, ge=2, le=1000)


class HistogramAtStep(Schema):
    step: int
    edges: list[float]
    counts: list[float]


class ArtifactRow(Schema):
    id: str
    path: str
    size: int


class ArtifactPreview(Schema):
    kind: Literal["text", "image", "other"] = Field(description="An image is a PNG, JPEG, GIF or WebP file.")
    size: int
    text: str = ""
    cut: bool = Field(default=False, description="The text is only the file's start.")
