"""The vocabulary of the stored format. Files outlive releases: add to these tables, and never change an entry."""

FORMAT = "keel.program"
VERSION = 1

# Far beyond any real array, and small enough that no byte offset in compiled code can overflow 64 bits.
MAX_RANK = 32
MAX_ELEMENTS = 1 << 40

_ELEMENTWISE = """
    abs add and ceil cos div eq erf erf_inv exp expm1 floor le log log1p logistic lt max min mul ne neg not or pow rem
    round_even select shift_left shift_right sign sin sqrt stop_gradient sub tanh threefry2x32 xor
"""

PARAMETERS: dict[str, dict[str, str]] = {
    **{name: {} for name in _ELEMENTWISE.split()},
    "argmax": {"axis": "size", "dtype": "dtype"},
    "argmin": {"axis": "size", "dtype": "dtype"},
    "bitcast": {"dtype": "dtype"},
    "broadcast": {"shape": "sizes", "axes": "sizes"},
    "concatenate": {"axis": "size"},
    "convert": {"dtype": "dtype"},
    "dot_general": {"left_contract": "sizes", "right_contract": "sizes", "left_batch": "sizes", "right_batch": "sizes"},
    "gather": {},
    "iota": {"dtype": "dtype", "size": "size"},
    "pad": {"low": "sizes", "high": "sizes", "interior": "sizes"},
    "reduce_max": {"axes": "sizes"},
    "reduce_min": {"axes": "sizes"},
    "reduce_prod": {"axes": "sizes"},
    "reduce_sum": {"axes": "sizes"},
    "reshape": {"shape": "sizes"},
    "reverse": {"axes": "sizes"},
    "scatter_add": {},
    "slice": {"start": "sizes", "stop": "sizes", "step": "sizes"},
    "transpose": {"permutation": "sizes"},
}
"""The primitives that a file may name, and the kind of each of their parameters."""


class ExportError(ValueError):
    """A function cannot be exported, or a stored program is damaged, invalid or from a newer keel."""
