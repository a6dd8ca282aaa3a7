"""Looking at values inside `jit` and the other transformations, under the names of `jax.debug`."""

import string
import sys
from typing import Any

from keel._core.primitive import user_line
from keel._transforms.callbacks import debug_callback

__all__ = ["callback", "print"]

callback = debug_callback


class _Fields(string.Formatter):
    """Finds a missing or an unused argument at once, without needing the values."""

    def format_field(self, value: Any, format_spec: str) -> str:
        return ""

    def check_unused_args(self, used_args: set[int | str], args: Any, kwargs: Any) -> None:
        if unused := [where for where in (*range(len(args)), *kwargs) if where not in used_args]:
            raise ValueError(f"it has no field for the arguments {unused}")


def print(fmt: str, *args: Any, ordered: bool = False, **kwargs: Any) -> None:
    """Print `fmt.format(*args, **kwargs)` each time that this point runs. An f-string would be formatted too early."""
    try:
        _Fields().vformat(fmt, args, kwargs)
    except (IndexError, KeyError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "a field has no argument"
        raise ValueError(
            f"{user_line()}: debug.print cannot use {fmt!r}: {cause}. Write debug.print('x = {{}}', x)."
        ) from None

    def write(args: Any, kwargs: Any) -> None:
        sys.stdout.write(fmt.format(*args, **kwargs) + "\n")

    write.__name__ = f"print({fmt!r})"
    debug_callback(write, args, kwargs)
