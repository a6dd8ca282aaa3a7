"""The forms in which the primitive suite runs a case, joined into few programs since each takes long to compile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import keel

OTHER_DTYPES = {"float16": 2e-2, "bfloat16": 1.5e-1, "complex64": 2e-4}


class Variant(NamedTuple):
    function: Callable
    args: list
    tolerance: float


def in_32_bits(case):
    """As it is, mapped, and in each other dtype that it accepts."""
    batch = [np.stack(column, -1) for column in zip(*map(case.sample, range(3)), strict=True)]
    variants = [
        Variant(case.ours, case.sample(), case.tolerance),
        Variant(keel.vmap(case.ours, -1), batch, case.tolerance),
    ]
    for floats, tolerance in OTHER_DTYPES.items() if any(x.dtype == "float" for x in case.operands) else ():
        args = case.sample(floats=floats)
        try:
            keel.eval_shape(case.ours, *args)
        except (TypeError, ValueError):
            continue
        variants.append(Variant(case.ours, args, max(tolerance, case.tolerance)))
    return variants


def in_64_bits(case):
    """With its gradient. It needs `enable_x64`."""
    args = case.sample(floats="float64")
    moving = [n for n, arg in enumerate(args) if arg.dtype.kind in "fc" and case.order]

    def there_and_back(*args):
        def floats_only(*floats):
            given = dict(zip(moving, floats, strict=True))
            results = keel.tree.leaves(case.ours(*(given.get(n, arg) for n, arg in enumerate(args))))
            return [result for result in results if result.dtype.kind in "fc"]

        value, pull = keel.vjp(floats_only, *(args[n] for n in moving))
        return value, pull(value)

    return [Variant(there_and_back if moving else case.ours, args, case.tolerance * 1e-5)]


def joined(variants):
    """One function for them all, and its argument."""
    return lambda each: [v.function(*args) for v, args in zip(variants, each, strict=True)], [v.args for v in variants]
