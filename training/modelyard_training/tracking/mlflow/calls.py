"""How a call is declared."""

import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.http import HttpResponseBase

from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.messages import Message

Answer = dict[str, Any]
Handler = Callable[[Caller, Any], Answer | HttpResponseBase | None]

H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Call:
    method: str
    route: str
    pattern: re.Pattern[str]
    message: type[Message]
    handler: Handler


class Calls(list[Call]):
    def on(self, method: str, route: str) -> Callable[[H], H]:
        """`route` follows `/api/2.0/`. `{name}` in it fills the message's field, and `{name*}` takes all the rest."""
        pattern = re.sub(r"\{(\w+)(\*?)\}", lambda part: f"(?P<{part[1]}>{'.*' if part[2] else '[^/]+'})", route)

        def add(handler: H) -> H:
            message = typing.get_type_hints(handler)["message"]
            self.append(Call(method, route, re.compile(pattern, re.DOTALL), message, handler))
            return handler

        return add
