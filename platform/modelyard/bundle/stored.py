"""The base of every part of a bundle that is kept as JSON."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    # A setting that this version does not know would change predictions if it were ignored.
    model_config = ConfigDict(extra="forbid")
