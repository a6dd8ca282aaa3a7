"""Serves what train.py saves."""

from pathlib import Path
from typing import Any

import joblib


def load(folder: Path) -> Any:
    return joblib.load(folder / "model.joblib")


def predict(model: Any, inputs: Any) -> Any:
    return model.predict_proba(inputs)
