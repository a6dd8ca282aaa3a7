"""Reads request bodies, and refuses the JSON that no database can store."""

import math
from typing import Any

import pydantic_core
from django.http import HttpRequest
from ninja.parser import Parser


class StorableJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        # Unlike the standard library's, this parser bounds nesting and refuses half a surrogate pair.
        return _storable(pydantic_core.from_json(request.body))


def _storable(value: Any) -> Any:
    match value:
        case str() if "\0" in value:
            raise ValueError("text cannot hold a NUL character")
        case float() if math.isnan(value):
            return None  # It is how Python's clients write a missing value.
        case float() if math.isinf(value):
            raise ValueError("a number is infinite")
        case list():
            return [_storable(item) for item in value]
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
    return value
