"""What is known of a node once it has succeeded."""

from pydantic import BaseModel, Field, FiniteFloat

from modelyard_training.graph.cache.signature import Cause, Signature
from modelyard_training.graph.previews import OutputPreview


class Ending(BaseModel):
    """`seconds` is what computing it took, in an earlier run if it is `cached`. `causes` say why it was not."""

    cached: bool = False
    causes: list[Cause] = []
    seconds: FiniteFloat = Field(ge=0)
    warnings: list[str] = []
    outputs: list[OutputPreview] = []
    signature: Signature | None = None
