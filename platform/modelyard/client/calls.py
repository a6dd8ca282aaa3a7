"""Asking an endpoint for predictions through the site, in as many requests as it takes."""

import base64
import io
import json
import math
import os
import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from modelyard.client.api import Api, Json
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Result

PATIENCE = 120.0
_SHORTEST_WAIT = 0.1
# The site takes 16 MB in a request.
_REQUEST_BYTES = 15 * 2**20
_ENVELOPE_BYTES = 20
_ROW = re.compile(r"\bRow ([\d,]*\d)")


class Prediction(Result):
    prediction: Any = None
    probabilities: dict[str, float] | None = None
    distance: float | None = None
    score: float | None = None
    outputs: dict[str, Any] = Field(default_factory=dict)
    """An imported model's own outputs for this row, by name."""

    @classmethod
    def of(cls, item: Json) -> "Prediction":
        """An imported model may give an output one of the usual names, and mean something else by it."""
        types = {"prediction": object, "probabilities": dict, "distance": float, "score": float}
        usual: Json = {name: value for name, value in item.items() if isinstance(value, types.get(name, ()))}
        return cls.model_construct(**usual, outputs={name: item[name] for name in item if name not in usual})


class Calls:
    """Requests that belong together: the version that answers the first answers the rest, whatever is on trial.

    An endpoint that is overloaded is asked again when it says, for up to `patience` seconds for each request.
    """

    def __init__(self, api: Api, endpoint_id: str, patience: float = PATIENCE) -> None:
        self._api, self._path, self._patience = api, f"/endpoints/{endpoint_id}", patience
        self._version: int | None = None
        endpoint = api.get(self._path)
        self.manifest: Json = endpoint["manifest"]
        deployed, serving = endpoint["version"], endpoint["serving_version"]
        # While the deployed version loads, or if it has failed to, an older one answers.
        if serving not in (None, deployed["number"]):
            self.manifest = api.get(f"/models/{deployed['model_id']}/version", version=serving)["manifest"]
        self.most_bytes: int = min(_REQUEST_BYTES, endpoint.get("max_body_bytes", _REQUEST_BYTES)) - _ENVELOPE_BYTES

    def predict_rows(self, rows: Iterable[Any]) -> list[Prediction]:
        inputs = (self.manifest.get("tensors") or self.manifest)["inputs"]
        if len(inputs) == 1:
            rows = (row if hasattr(row, "items") else {inputs[0]["name"]: row} for row in rows)
        return [Prediction.of(item) for item in self.predict(rows, self.most_bytes)]

    def predict(self, rows: Iterable[Any], request_bytes: int) -> list[Json]:
        """An error counts rows from the first of all."""
        predictions: list[Json] = []
        for part in _parts(map(plain, rows), request_bytes):
            try:
                predictions += self._ask("predict", rows=part)["predictions"]
            except ModelyardError as error:
                raise counted_on(error, len(predictions)) from None
        return predictions

    def infer(self, inputs: Mapping[str, Any], *, exact_types: bool = True) -> dict[str, Any]:
        """Without `exact_types`, floats have 64 bits, and so the digits that the endpoint wrote."""
        import numpy as np

        outputs = self._ask("infer", inputs=plain(inputs))["outputs"]
        program = self.manifest.get("tensors") or (self.manifest.get("code") and self.manifest["wrapped"]) or {}
        declared = {spec["name"]: spec["dtype"] for spec in program.get("outputs", ())}
        if self.manifest["classes"]:
            declared |= {"prediction": "bytes", "probabilities": "float64"}
        arrays = {}
        for name, values in outputs.items():
            dtype = declared.get(name, "float64")
            dtype = "object" if dtype == "bytes" else "float64" if "float" in dtype and not exact_types else dtype
            arrays[name] = np.array(values, dtype)
        return arrays

    def _ask(self, route: str, **body: Any) -> Json:
        waited, query = 0.0, {"version": self._version} if self._version else {}
        while True:
            try:
                answer = self._api.request("POST", f"{self._path}/{route}", params=query, json=body)
            except ModelyardError as error:
                if error.status == 404 and self._version:
                    raise ModelyardError(
                        f"The endpoint changed partway through. Run this again. {error}", 404
                    ) from None
                wait = max(1.0 if error.retry_after is None else error.retry_after, _SHORTEST_WAIT)
                if error.status != 429 or waited + wait > self._patience:
                    raise
                # Callers that were refused together must not all come back together.
                wait *= random.uniform(1, 1.25)
                time.sleep(wait)
                waited += wait
            else:
                self._version = answer["version"]
                return answer


def counted_on(error: ModelyardError, rows_before: int) -> ModelyardError:
    message = _ROW.sub(lambda row: f"Row {int(row[1].replace(',', '')) + rows_before:,}", str(error), count=1)
    return type(error)(message, error.status, error.retry_after)


def plain(value: Any) -> Any:
    """As JSON has it. An image is its file in base64, and may be given as bytes, a `Path` or a Pillow image."""
    if hasattr(value, "items"):
        return {name: plain(item) for name, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value.item() if hasattr(value, "item") else value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bytes | os.PathLike) or hasattr(value, "getbands"):
        return base64.b64encode(_file_of(value)).decode()
    # NaN and NaT are how NumPy and pandas write a missing value.
    if value != value:
        return None
    if isinstance(value, float) and math.isinf(value):
        raise ModelyardError("A number is infinite, which JSON cannot carry. Use None for a missing value.")
    return value.isoformat() if hasattr(value, "isoformat") else value


def _file_of(image: Any) -> bytes:
    if isinstance(image, bytes):
        return image
    if isinstance(image, os.PathLike):
        try:
            return Path(image).read_bytes()
        except OSError as error:
            raise ModelyardError(f"{image} cannot be read: {error.strerror}.") from error
    from PIL import ImageOps

    file, upright = io.BytesIO(), ImageOps.exif_transpose(image)
    upright.save(file, "PNG" if upright.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else "TIFF")
    return file.getvalue()


def _parts(rows: Iterable[Any], most_bytes: int) -> Iterator[list[Any]]:
    """No rows make one empty part, so that a stopped endpoint is still noticed."""
    part: list[Any] = []
    held = 0
    for row in rows:
        length = len(json.dumps(row)) + 1
        if part and held + length > most_bytes:
            yield part
            part, held = [], 0
        part.append(row)
        held += length
    yield part
