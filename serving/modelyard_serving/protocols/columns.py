"""From the values that callers sent to those of their column's type, by the rules that read the training data."""

import base64
import math
from typing import Any

from modelyard.tables import Field
from modelyard.tables.convert import NUMERIC, BadValue, convert_values
from modelyard.tables.wording import quote
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.errors import BadInput

_NUMBERS = {float, int, type(None)}
# To a dictionary true is 1, so booleans stay out of the memory.
_REMEMBERED = {str, int, float, bytes, type(None)}
_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 64


class ColumnReader:
    """Gives what `convert_values` gives, and spares it the values that need no reading or that it has read before."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._takes_numbers = field.type in NUMERIC and not field.markers
        self._takes_booleans = field.type == "boolean" and not field.markers
        self._remembers = field.type in ("category", "boolean", "date")
        self._memory: dict[object, object] = {}

    def read(self, values: list[Any]) -> list[Any]:
        types = set(map(type, values))
        try:
            if self._takes_numbers and types <= _NUMBERS:
                numbers = [value if value is None else float(value) for value in values] if int in types else values
                if math.isfinite(sum(filter(None, numbers))):
                    return numbers
            elif self._takes_booleans and types == {bool}:
                return values
            elif self._remembers and types <= _REMEMBERED:
                return [self._memory[value] for value in values]
        except (KeyError, OverflowError):
            pass
        try:
            meanings = convert_values(self._decoded(values) if types & {bytes, dict} else values, self._field).to_list()
        except BadValue as error:
            raise BadInput(f"Row {error.index + 1:,}: {error}") from error
        if self._remembers and types <= _REMEMBERED and len(values) <= _MOST_REMEMBERED:
            self._remember(values, meanings)
        return meanings

    def _remember(self, values: list[Any], meanings: list[object]) -> None:
        if len(self._memory) > _MOST_REMEMBERED:
            self._memory = {}
        for value, meaning in zip(values, meanings, strict=True):
            if isinstance(value, str | bytes):
                if len(value) <= _LONGEST_REMEMBERED:
                    self._memory[value] = meaning
            # A larger float is spelt unlike the whole number that it equals.
            elif value is None or abs(value) < 1e15:
                self._memory[value] = meaning

    def _decoded(self, values: list[Any]) -> list[object]:
        decoded = []
        for number, value in enumerate(values, 1):
            try:
                decoded.append(self._text(jsons.unwrapped(value)))
            except ValueError as error:
                raise BadInput(f"Row {number:,}: column {quote(self._field.name)} {error}.") from error
        return decoded

    def _text(self, value: object) -> object:
        if not isinstance(value, bytes):
            return value
        # No image file is all ASCII, so one that is has been encoded already.
        if self._field.type == "image" and not value.isascii():
            value = base64.b64encode(value)
        try:
            return value.decode()
        except UnicodeDecodeError as error:
            raise ValueError("has bytes that are not UTF-8 text") from error


def sent_image(value: object) -> bytes | str:
    """An image's file, or its cell. It is empty for any other value, which the column's reader deals with."""
    try:
        value = jsons.unwrapped(value)
    except ValueError:
        return ""
    if isinstance(value, bytes):
        return value.decode() if value.isascii() else value
    return value if isinstance(value, str) else ""
