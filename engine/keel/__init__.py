"""NumPy-style arrays with composable `grad`, `vmap` and `jit`. The names and signatures are JAX's."""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from keel import checkpoint_policies, dtypes, errors, lax, numpy, random, tree, tree_util, typing
from keel._core.array import Array
from keel._core.config import config, disable_jit, enable_x64, log_compiles
from keel._core.devices import (
    Device,
    default_backend,
    device_count,
    devices,
    local_device_count,
    local_devices,
    process_count,
    process_index,
)
from keel._core.dtypes import FLOAT0 as _FLOAT0
from keel._core.types import ShapeDtypeStruct
from keel._transforms.autodiff import grad, jvp, linear_transpose, linearize, value_and_grad, vjp
from keel._transforms.batching import vmap
from keel._transforms.callbacks import pure_callback
from keel._transforms.checkpoint import checkpoint
from keel._transforms.closures import closure_convert
from keel._transforms.custom import custom_jvp, custom_vjp
from keel._transforms.implicit import custom_gradient
from keel._transforms.jacobians import hessian, jacfwd, jacrev
from keel._transforms.jit import clear_caches, jit
from keel._transforms.placement import block_until_ready, device_get, device_put, effects_barrier
from keel._transforms.pmap import pmap
from keel._transforms.pmap_devices import device_put_replicated, device_put_sharded
from keel._transforms.scopes import (
    default_device,
    default_matmul_precision,
    ensure_compile_time_eval,
    named_call,
    named_scope,
)
from keel._transforms.shapes import eval_shape, make_jaxpr, typeof

if _TYPE_CHECKING:
    from keel import (
        ad_checkpoint,
        data,
        debug,
        distributed,
        dlpack,
        export,
        extend,
        flatten_util,
        nn,
        ops,
        optim,
        profiler,
        scipy,
        train,
    )
    from keel.train import evaluate, fit, predict
else:

    def __getattr__(name: str) -> object:
        """Arrays and transformations are there at once. The libraries on top of them are imported on first use."""
        if name in ("evaluate", "fit", "predict"):
            return getattr(_importlib.import_module("keel.train"), name)
        if name in __all__:
            return _importlib.import_module(f"keel.{name}")
        hint = f". It is keel.lax.{name}" if name in lax.__all__ else ""
        raise AttributeError(f"module 'keel' has no attribute {name!r}{hint}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


if config.checkpoint_dir:
    _importlib.import_module("keel._core.termination").listen()

float0, jacobian, remat = _FLOAT0, jacrev, checkpoint

__all__ = [
    "Array", "Device", "ShapeDtypeStruct", "ad_checkpoint", "block_until_ready", "checkpoint", "checkpoint_policies",
    "clear_caches", "closure_convert", "config", "custom_gradient", "custom_jvp", "custom_vjp", "data", "debug",
    "default_backend", "default_device", "default_matmul_precision", "device_count", "device_get", "device_put",
    "device_put_replicated", "device_put_sharded", "devices", "disable_jit", "distributed", "dlpack", "dtypes",
    "effects_barrier", "enable_x64", "ensure_compile_time_eval", "errors", "eval_shape", "evaluate", "export", "extend",
    "fit", "flatten_util", "float0", "grad", "hessian", "jacfwd", "jacobian", "jacrev", "jit", "jvp", "lax",
    "linear_transpose", "linearize", "local_device_count", "local_devices", "log_compiles", "make_jaxpr", "named_call",
    "named_scope", "nn", "numpy", "ops", "optim", "pmap", "predict", "process_count", "process_index", "profiler",
    "pure_callback", "random", "remat", "scipy", "train", "tree", "tree_util", "typeof", "typing", "value_and_grad",
    "vjp", "vmap",
]  # fmt: skip
