"""What `keel.checkpoint` may keep. A policy takes a primitive, its operands' types and its parameters."""

from typing import Any

from keel._core.primitive import Primitive
from keel._transforms.checkpoint import save_any_names_but_these, save_only_these_names

__all__ = [
    "checkpoint_dots", "checkpoint_dots_with_no_batch_dims", "dots_saveable", "dots_with_no_batch_dims_saveable",
    "everything_saveable", "nothing_saveable", "save_any_names_but_these", "save_only_these_names",
]  # fmt: skip


def everything_saveable(*_: Any, **__: Any) -> bool:
    return True


def nothing_saveable(*_: Any, **__: Any) -> bool:
    return False


def dots_saveable(primitive: Primitive, *_: Any, **__: Any) -> bool:
    """Keep matrix products and convolutions, which are dear to repeat."""
    return primitive.name in ("dot_general", "convolution")


def dots_with_no_batch_dims_saveable(primitive: Primitive, *_: Any, **params: Any) -> bool:
    """Keep products with weights, but not those of attention, whose results are large."""
    return primitive.name == "dot_general" and not params["left_batch"]


checkpoint_dots, checkpoint_dots_with_no_batch_dims = dots_saveable, dots_with_no_batch_dims_saveable
