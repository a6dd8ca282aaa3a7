"""JSON as clients write it, which may hold NaN and Infinity, and arrays as JSON."""

import base64
import binascii
import codecs
import json
from typing import Any

import numpy as np
import orjson
import pydantic_core
from numpy.typing import NDArray

from modelyard_serving.protocols.errors import BadInput


def read_object(body: bytes, hint: str, *, exact: bool = False) -> dict[str, Any]:
    """Any other JSON counts as an empty object. Unless `exact`, a whole number beyond 64 bits is read as a float."""
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        try:
            value = pydantic_core.from_json(body) if exact else orjson.loads(body)
        except orjson.JSONDecodeError:
            value = pydantic_core.from_json(body)
    except ValueError as error:
        raise BadInput(f"The body is not JSON ({error}). {hint}") from error
    return value if isinstance(value, dict) else {}


def write(value: object) -> bytes:
    """Strict JSON, in which a number that is not finite becomes null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def write_with_nan(value: object) -> bytes:
    text = write(value)
    if b"null" not in text:
        return text
    return json.dumps(value, default=lambda array: array.tolist(), separators=(",", ":")).encode()


def nested(array: NDArray[Any], *, binary: bool = False) -> Any:
    """What `write` takes for an array of any type. Bytes become text, or `{"b64": …}` if they are not text."""
    kind = array.dtype.kind
    if kind in "OUST":
        values = [_text(value, binary) for value in array.ravel().tolist()]
        return values if array.ndim == 1 else np.fromiter(values, object).reshape(array.shape).tolist()
    if array.dtype.char == "e":
        array = array.astype(np.float32)
    return np.ascontiguousarray(array) if array.ndim and array.size else array.tolist()


def unwrapped(value: object) -> object:
    """The bytes of a `{"b64": …}`, and any other value as it is. Raises ValueError if that holds no base64."""
    if not is_wrapped(value):
        return value
    assert isinstance(value, dict)
    try:
        text = "".join(value["b64"].split()).replace("-", "+").replace("_", "/")
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except (binascii.Error, AttributeError, ValueError) as error:
        raise ValueError('has a "b64" that is not base64') from error


def is_wrapped(value: object) -> bool:
    return type(value) is dict and len(value) == 1 and "b64" in value


def _text(value: str | bytes, binary: bool) -> object:
    if not binary:
        try:
            return value.decode() if isinstance(value, bytes) else value
        except UnicodeDecodeError:
            pass
    return {"b64": base64.b64encode(value if isinstance(value, bytes) else value.encode()).decode()}
