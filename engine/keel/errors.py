"""The errors that keel raises where a built-in exception would say too little. Most names are JAX's."""

__all__ = [
    "ConcretizationTypeError",
    "NonConcreteBooleanIndexError",
    "OutOfMemoryError",
    "TracerArrayConversionError",
    "TracerBoolConversionError",
    "TracerIntegerConversionError",
    "UnexpectedTracerError",
]


class ConcretizationTypeError(TypeError):
    """Python needed the value of an array of which only the shape and dtype are known."""


class TracerBoolConversionError(ConcretizationTypeError):
    """A traced array was used in `if`, `while`, `and`, `or` or `not`."""


class TracerIntegerConversionError(TypeError):
    """A traced array was used as a size, or as an index into a Python sequence."""


class TracerArrayConversionError(TypeError):
    """A traced array was passed to NumPy."""


class NonConcreteBooleanIndexError(IndexError):
    """A traced mask was used as an index, so the shape of the result would depend on data."""


class UnexpectedTracerError(TypeError):
    """A traced array was used after the transformation that made it had returned."""

    owner: object = None
    """The transformation's trace."""


class OutOfMemoryError(MemoryError, RuntimeError):
    """A GPU has no room. The process can go on. Sizes are in bytes."""

    requested: int = 0
    in_use: int = 0
    limit: int = 0
    used_up_arguments: bool = False
    """Donated arguments are kept, unless the call had begun to compute in them when a callback or a loop ran short."""
