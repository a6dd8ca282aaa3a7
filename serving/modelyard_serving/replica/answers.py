"""From the body of a request to the status and body of its reply."""

import json
import traceback

import polars as pl
import pydantic_core

from modelyard import tables
from modelyard.bundle import Bundle
from modelyard_serving.replica.protocol import MAX_BODY_BYTES, Encoding, Identity

_SHAPE = 'Send {"rows": [{"column": value, ...}, ...]}, or CSV with `Content-Type: text/csv`.'


def answer(bundle: Bundle, identity: Identity, encoding: int, body: bytes) -> tuple[int, bytes]:
    try:
        predictions = bundle.predict(_read(bundle, encoding, body))
    except tables.TableError as error:
        return 422, _error(str(error))
    except Exception as error:
        # One request must not take the replica, and everyone else's requests, down with it.
        traceback.print_exc()
        return 500, _error(f"The model failed on this request: {error}")
    return 200, pydantic_core.to_json(identity.model_dump() | {"predictions": _items(bundle, predictions)})


def _read(bundle: Bundle, encoding: int, body: bytes) -> pl.DataFrame:
    manifest = bundle.manifest
    if encoding == Encoding.CSV:
        return tables.read_inputs(body, manifest.inputs, manifest.layout, max_unpacked_bytes=MAX_BODY_BYTES)
    try:
        request = pydantic_core.from_json(body)
    except ValueError as error:
        raise tables.TableError(f"The body is not JSON ({error}). {_SHAPE}") from error
    if not isinstance(request, dict) or "rows" not in request:
        raise tables.TableError(f'The body has no "rows". {_SHAPE}')
    return tables.from_rows(request["rows"], manifest.inputs)


def _items(bundle: Bundle, predictions: pl.DataFrame) -> list[dict[str, object]]:
    classes = bundle.manifest.classes
    if bundle.manifest.measure:
        return predictions.to_dicts()
    if classes is None:
        return [{"prediction": value} for (value,) in predictions.iter_rows()]
    return [
        {"prediction": label, "probabilities": dict(zip(classes, probabilities, strict=True))}
        for label, *probabilities in predictions.iter_rows()
    ]


def _error(message: str) -> bytes:
    return json.dumps({"error": message}).encode()
