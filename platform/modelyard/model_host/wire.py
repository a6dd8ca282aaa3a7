"""Messages between a model's process and its parent: JSON, then the bytes of its arrays. Never a pickle."""

import json
import struct
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

Message = dict[str, Any]

MAX_BYTES = 2**30
# The signal on which the process prints where it is. By name, since the SDK imports this where there is no such signal.
SHOW_STACK = "SIGUSR2"
_SIZES = struct.Struct("<QQ")
# No JSON of a user's is mistaken for a tagged value, since no name of a column holds a NUL.
_TAG = "\0"


class TooLong(ValueError):
    pass


def encode(message: Message) -> list[bytes]:
    """Besides JSON's own types, a message may hold bytes, dates and times. Raises TypeError for anything else."""
    blobs: list[bytes] = []
    end = 0

    def tagged(value: object) -> object:
        nonlocal end
        if isinstance(value, bytes):
            blobs.append(value)
            end += len(value)
            return {_TAG: "bytes", "span": [end - len(value), end]}
        if isinstance(value, date):
            return {_TAG: "time" if isinstance(value, datetime) else "date", "text": value.isoformat()}
        raise TypeError(f"a value of the type {type(value).__name__}")

    text = json.dumps(message, default=tagged).encode()
    if len(text) + end > MAX_BYTES:
        raise TooLong(f"more than {MAX_BYTES // 2**30} GB")
    return [_SIZES.pack(len(text), end) + text, *blobs]


def decode(read: Callable[[int], bytes]) -> Message:
    """`read` gives exactly as many bytes as it is asked for. Raises ValueError for what `encode` did not write."""
    text_size, blob_size = _SIZES.unpack(read(_SIZES.size))
    if text_size + blob_size > MAX_BYTES:
        raise ValueError("The message is too long.")
    text, blobs = read(text_size), read(blob_size)

    def untagged(value: dict[str, Any]) -> object:
        match value.get(_TAG):
            case "bytes":
                return blobs[slice(*value["span"])]
            case "date":
                return date.fromisoformat(value["text"])
            case "time":
                return datetime.fromisoformat(value["text"])
        return value

    try:
        message = json.loads(text, object_hook=untagged)
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("The message is damaged.") from error
    if not isinstance(message, dict):
        raise ValueError("The message is no object.")
    return message
