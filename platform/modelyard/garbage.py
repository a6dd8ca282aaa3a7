"""How often Modelyard's own processes look for cyclic garbage. A user's script keeps Python's habits."""

import atexit
import gc

_NEW_OBJECTS = 30_000


def collect_rarely() -> None:
    """Call it before the large imports. What they make lives until the exit, and Python would spend a fifth of their
    time, and as much again at the exit, on searching it."""
    gc.set_threshold(_NEW_OBJECTS, 3, 3)
    atexit.register(gc.freeze)
