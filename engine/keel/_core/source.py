"""Finding the user's line, for errors and logs."""

import os
import sys
import traceback
from pathlib import Path
from types import FrameType

import numpy as np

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


def locate(error: Exception) -> None:
    """Begin an error's message with the user's line. One that has come through the user's own code is left alone."""
    if len(error.args) == 1 and all(_is_ours(frame) for frame, _ in traceback.walk_tb(error.__traceback__)):
        line = f"{user_line()}: "
        if isinstance(error.args[0], str) and not error.args[0].startswith(line):
            error.args = (line + error.args[0],)
