"""NumPy-style arrays with composable `grad`, `vmap` and `jit`. The names and signatures are JAX's."""

from keel import errors, export, lax, nn, numpy, ops, optim, random, scipy, tree, tree_util, typing
from keel._core.array import Array
from keel._core.config import config
from keel._core.dtypes import FLOAT0 as _FLOAT0
from keel._core.types import ShapeDtypeStruct
from keel._transforms.autodiff import grad, jvp, linear_transpose, linearize, value_and_grad, vjp
from keel._transforms.batching import vmap
from keel._transforms.custom import custom_jvp, custom_vjp
from keel._transforms.jit import jit
from keel._transforms.shapes import eval_shape, make_jaxpr

float0 = _FLOAT0

__all__ = [
    "Array",
    "ShapeDtypeStruct",
    "config",
    "custom_jvp",
    "custom_vjp",
    "errors",
    "eval_shape",
    "export",
    "float0",
    "grad",
    "jit",
    "jvp",
    "lax",
    "linear_transpose",
    "linearize",
    "make_jaxpr",
    "nn",
    "numpy",
    "ops",
    "optim",
    "random",
    "scipy",
    "tree",
    "tree_util",
    "typing",
    "value_and_grad",
    "vjp",
    "vmap",
]  # fmt: skip
