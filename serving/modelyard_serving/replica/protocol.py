"""What the platform stages for a replica."""

from pydantic import BaseModel

BUNDLE_FILE = "model.bundle"
IDENTITY_FILE = "identity.json"


class Identity(BaseModel):
    model: str
    version: int
    endpoint: str = ""
    """The name by which the protocols call it, if that is not the model's."""
