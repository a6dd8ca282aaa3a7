"""The vocabulary of the stored format. Files outlive releases: add to these tables, and never change an entry."""

FORMAT = "keel.program"
VERSION = 1

# Far beyond any real array, and small enough that no byte offset in compiled code can overflow 64 bits.
MAX_RANK = 32
MAX_ELEMENTS = 1 << 40

_WITHOUT_PARAMETERS = """
    abs acos acosh add and argsort asin asinh atan atan2 atanh cbrt ceil cholesky cofactors complex cos cosh det
    digamma div eq erf erf_inv erfc erfcx exp exp2 expm1 floor gamma gcd hypot imag le lgamma log log10 log1p log2
    logistic lt lu max min mul ndtri ne neg not or pinv polygamma population_count pow real rem round_even select
    shift_left shift_right sign sin sinh slogdet solve sort sqrt stop_gradient sub tan tanh threefry2x32 xor
"""
_WINDOWS = {"axes": "sizes", "strides": "sizes", "dilations": "sizes"}

PARAMETERS: dict[str, dict[str, str]] = {
    **{name: {} for name in _WITHOUT_PARAMETERS.split()},
    **{name: {"axis": "size"} for name in ("cumlogsumexp", "cummax", "cummin", "cumprod", "cumsum")},
    "argmax": {"axis": "size", "dtype": "dtype"},
    "argmin": {"axis": "size", "dtype": "dtype"},
    "bessel_i": {"order": "size", "scaled": "flag"},
    "bitcast": {"dtype": "dtype"},
    "broadcast": {"shape": "sizes", "axes": "sizes"},
    "concatenate": {"axis": "size"},
    "convert": {"dtype": "dtype"},
    "convolution": {
        "strides": "sizes",
        "low": "offsets",
        "high": "offsets",
        "input_dilation": "sizes",
        "filter_dilation": "sizes",
    },
    "dot_general": {"left_contract": "sizes", "right_contract": "sizes", "left_batch": "sizes", "right_batch": "sizes"},
    "dynamic_slice": {"axes": "sizes", "shape": "sizes"},
    "dynamic_update_slice": {"axes": "sizes"},
    "eig": {"vectors": "flag"},
    "eigh": {"vectors": "flag"},
    "fft": {"kind": "word", "axes": "sizes", "length": "size", "norm": "word"},
    "gather": {},
    "iota": {"dtype": "dtype", "size": "size"},
    "overlap_add": {"shape": "sizes", **_WINDOWS},
    "pad": {"low": "sizes", "high": "sizes", "interior": "sizes"},
    "pool": {"combine": "word", "sizes": "sizes", **_WINDOWS, "low": "sizes", "high": "sizes"},
    "qr": {"mode": "word"},
    "reduce_max": {"axes": "sizes"},
    "reduce_min": {"axes": "sizes"},
    "reduce_prod": {"axes": "sizes"},
    "reduce_sum": {"axes": "sizes"},
    "reshape": {"shape": "sizes"},
    "reverse": {"axes": "sizes"},
    "scan": {"body": "program", "length": "size", "reverse": "flag", "shared": "size", "carried": "size"},
    "scatter": {"axes": "sizes", "combine": "word", "start": "sizes", "step": "sizes"},
    "scatter_add": {},
    "searchsorted": {"right": "flag"},
    "slice": {"start": "sizes", "stop": "sizes", "step": "sizes"},
    "svd": {"vectors": "flag", "full": "flag"},
    "switch": {"branches": "programs"},
    "top_k": {"k": "size"},
    "transpose": {"permutation": "sizes"},
    "triangular_solve": {"lower": "flag", "unit_diagonal": "flag"},
    "while": {"test": "program", "body": "program", "shared": "size"},
    "windows": {"sizes": "sizes", **_WINDOWS},
}
"""The primitives that a file may name, and the kind of each of their parameters."""


class ExportError(ValueError):
    """A function cannot be exported, or a stored program is damaged, invalid or from a newer keel."""
