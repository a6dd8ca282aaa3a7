"""What the platform stages for a replica, and the plain protocol's reply as the web app's API declares it."""

from pydantic import BaseModel

BUNDLE_FILE = "model.bundle"
IDENTITY_FILE = "identity.json"


class Identity(BaseModel):
    model: str
    version: int
    endpoint: str = ""
    """The name by which the protocols call it, if that is not the model's."""


class Prediction(BaseModel):
    """A class comes with `probabilities`, a cluster with `distance`, and "normal" or "anomaly" with `score`."""

    prediction: str | float
    probabilities: dict[str, float] | None = None
    distance: float | None = None
    score: float | None = None


class PredictionsOut(BaseModel):
    """The body of a successful reply."""

    model: str
    version: int
    predictions: list[Prediction]
