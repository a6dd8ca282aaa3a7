"""Finding the user's line, for errors, logs and profiles."""

import functools
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

_LIBRARIES = (f"{Path(__file__).parents[1]}{os.sep}", f"{Path(np.__file__).parent}{os.sep}")
MISTAKES = (TypeError, ValueError, IndexError)


def _is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_LIBRARIES)


def user_line() -> str:
    """The file and line of the innermost caller outside keel and NumPy."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "<unknown>"


def on_behalf_of(line: str | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function whose operations stem from an earlier line. `origin_line` finds it in this frame."""
    return function(*args, **kwargs)


def for_any_caller(function: Callable[..., Any], /, *args: Any) -> Any:
    """Trace a function whose program may serve other calls, so the lines that led here say nothing about it."""
    return function(*args)


def origin_line() -> str | None:
    """The user's line that an operation stems from: the one now running, or the one that is being transformed.

    In a program made of keel's own code there is none, until it is inlined and takes the line of its call.
    """
    frame: FrameType | None = sys._getframe(1)
    marker, boundary = on_behalf_of.__code__, for_any_caller.__code__
    while frame is not None and (code := frame.f_code) is not boundary:
        if code is marker:
            line: str | None = frame.f_locals["line"]
            if line is not None:
                return line
        elif not code.co_filename.startswith(_LIBRARIES):
            return f"{code.co_filename}:{frame.f_lineno or code.co_firstlineno}"
        frame = frame.f_back
    return None


def locate(error: Exception) -> None:
    """Begin an error's message with the user's line. One that has come through the user's own code is left alone."""
    if len(error.args) == 1 and all(_is_ours(frame) for frame, _ in traceback.walk_tb(error.__traceback__)):
        line = f"{user_line()}: "
        if isinstance(error.args[0], str) and not error.args[0].startswith(line):
            error.args = (line + error.args[0],)


def located(function: Callable[P, T]) -> Callable[P, T]:
    """The function, with the user's line in its errors."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except MISTAKES as error:
            locate(error)
            raise

    return call
