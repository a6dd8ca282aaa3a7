"""Settings: process-wide, except inside a `with` block, which concerns its own thread alone."""

import contextlib
import operator
import os
import threading
from collections.abc import Iterator
from typing import Any


class Config(threading.local):
    """Read a setting as an attribute, and change it with `update`. JAX's `jax_` prefix is accepted for both.

    The process-wide values are attributes of the class. A thread's overrides are those of its instance.
    """

    enable_x64: bool = False
    """Keep 64-bit inputs, and make 64 bits the default. Otherwise they are narrowed to 32."""

    disable_jit: bool = False
    """Run jitted functions, loops and branches as plain Python, for debugging."""

    log_compiles: bool = False
    """Log each compilation, with the argument that caused it."""

    jit_cache_size: int = 128
    """How many compiled signatures each jitted function keeps."""

    buffer_pool_bytes: int = 1 << 30
    """How much freed memory is kept for the results of later calls."""

    cpu_threads: int = 0
    """How many threads compiled code uses. With 0, as many as the processors that the process was given."""

    num_cpu_devices: int = 1
    """How many devices the CPU is split into. Under `pmap` they share those threads equally."""

    enable_compilation_cache: bool = True
    """Keep machine code on disk for later processes."""

    compilation_cache_dir: str | None = None
    """Where. By default in the user's cache folder."""

    compilation_cache_max_size: int = 1 << 28
    """How many bytes it may take, or -1 for any number."""

    persistent_cache_min_compile_time_secs: float = 0.0
    """Code that took less time to generate is not stored."""

    persistent_cache_min_entry_size_bytes: int = 0
    """Nor is code that is smaller than this."""

    checkpoint_dir: str | None = None
    """A folder in which every `fit` saves by itself, also on SIGTERM, and from which it resumes."""

    checkpoint_seconds: float = 60.0
    """How often it saves there."""

    fit_callbacks: str | None = None
    """As "module:function". Every `fit` calls it with its own callbacks, and adds those that it returns."""

    strategy: str | None = None
    """How every `fit` that is given no strategy shares its work among devices and processes. With None, it does not."""

    collective_timeout: float = 600.0
    """A process that waits this many seconds at a collective ends, with status 75. With 0, it waits for ever."""

    platforms: str | None = None
    """With "cpu", keel does not look for GPUs."""

    default_device: Any = None
    """A device or a platform, for new arrays and for work on uncommitted ones. By default the first of `devices()`."""

    gpu_memory_limit: float = 0.0
    """What the process may take of each GPU: bytes, or up to 1 a fraction of the card. With 0, all that is free."""

    default_matmul_precision: str | None = None
    """Any value but None, "highest" and "float32" lets a GPU round the operands of float32 products to TF32."""

    def update(self, name: str, val: Any) -> None:
        allowed = _ALREADY_SO.get(name.removeprefix("jax_"))
        if allowed is None:
            setattr(Config, *_checked(name, val))
        elif val not in allowed:
            raise ValueError(f"keel cannot set {name} to {val!r}. It accepts {', '.join(map(repr, allowed))}.")

    __setattr__ = update

    @contextlib.contextmanager
    def overriding(self, name: str, value: object) -> Iterator[None]:
        key, value = _checked(name, value)
        before = dict(self.__dict__)
        self.__dict__[key] = value
        try:
            yield
        finally:
            self.__dict__.pop(key)
            self.__dict__.update({key: before[key]} if key in before else {})


# JAX's settings that keel does not have, with the values that describe what it does anyway.
_ALREADY_SO: dict[str, tuple[Any, ...]] = {
    "default_prng_impl": ("threefry2x32",),
    "threefry_partitionable": (True,),
    "numpy_rank_promotion": ("allow",),
    "numpy_dtype_promotion": ("standard",),
    "traceback_filtering": ("off",),
    "debug_nans": (False,),
    "debug_infs": (False,),
}
_CHOICES: dict[str, tuple[str | None, ...]] = {
    "strategy": ("data_parallel", "parameter_server", None),
    "platforms": ("cpu", "gpu", "cuda", "gpu,cpu", "cuda,cpu", "", None),
    "default_matmul_precision": ("highest", "float32", "high", "tensorfloat32", "default", "bfloat16", None),
}
_SETTINGS: dict[str, Any] = dict(Config.__annotations__)
_MOST_CPU_DEVICES = 1024
_UNLIMITED_AT_MINUS_ONE = ("compilation_cache_max_size", "persistent_cache_min_entry_size_bytes")
_FROM_THE_ENVIRONMENT = (
    "checkpoint_dir",
    "checkpoint_seconds",
    "fit_callbacks",
    "strategy",
    "collective_timeout",
    "cpu_threads",
    "num_cpu_devices",
    "platforms",
    "gpu_memory_limit",
    "default_matmul_precision",
    "enable_compilation_cache",
    "compilation_cache_dir",
    "persistent_cache_min_compile_time_secs",
    *_UNLIMITED_AT_MINUS_ONE,
)
_NAMES = {name: name for name in _SETTINGS} | {"explain_cache_misses": "log_compiles", "platform_name": "platforms"}
_NAMES |= {f"jax_{name}": key for name, key in _NAMES.items()}

for _alias, _key in _NAMES.items():
    if _alias != _key:
        setattr(Config, _alias, property(operator.attrgetter(_key)))


def _checked(name: str, value: object) -> tuple[str, Any]:
    if name not in _NAMES:
        raise AttributeError(f"keel has no setting {name!r}. Its settings are {', '.join(_SETTINGS)}.")
    key = _NAMES[name]
    kind = _SETTINGS[key]
    if key in _CHOICES:
        if value in _CHOICES[key]:
            return key, value
        raise ValueError(f"keel cannot set {name} to {value!r}. It accepts {', '.join(map(repr, _CHOICES[key]))}.")
    if key == "default_device":
        if getattr(value, "is_local", False) or value in (None, "cpu", "gpu", "cuda"):
            return key, value
        wanted = "one of keel.devices() that is this process's own, 'cpu', 'gpu' or None"
    elif key == "num_cpu_devices":
        if type(value) is int and 1 <= value <= _MOST_CPU_DEVICES:
            return key, value
        wanted = f"a whole number from 1 to {_MOST_CPU_DEVICES}"
    elif key in ("checkpoint_dir", "compilation_cache_dir"):
        if value is None or isinstance(value, str | os.PathLike):
            return key, os.fsdecode(value) if value else None
        wanted = "the path of a folder, or None"
    elif key == "fit_callbacks":
        if value is None or isinstance(value, str):
            return key, value or None
        wanted = 'a name such as "module:function", or None'
    elif kind is float:
        if isinstance(value, int | float) and value >= 0:
            return key, float(value)
        wanted = "a number that is not negative"
        if key == "gpu_memory_limit":
            wanted = "a number of bytes, or a fraction of the card up to 1"
    else:
        if isinstance(value, int) and (value >= 0 or (value == -1 and key in _UNLIMITED_AT_MINUS_ONE)):
            return key, kind(value)
        wanted = "True or False" if kind is bool else "a whole number that is not negative"
        wanted += ", or -1 for no limit" if key in _UNLIMITED_AT_MINUS_ONE else ""
    raise ValueError(f"The setting {key} takes {wanted}, not {value!r}.")


def _read_environment() -> None:
    truths = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
    for key in _FROM_THE_ENVIRONMENT:
        variable, kind = f"KEEL_{key.upper()}", _SETTINGS[key]
        if not (text := os.environ.get(variable, "").strip()):
            continue
        value: object = text
        if kind is bool:
            value = truths.get(text.lower(), text)
        elif kind in (int, float):
            with contextlib.suppress(ValueError):
                value = kind(text)
        try:
            config.update(key, value)
        except ValueError as error:
            raise ValueError(f"{error} It was given in the environment, as {variable}.") from None


config = Config()
_read_environment()


def enable_x64(new_val: bool = True) -> contextlib.AbstractContextManager[None]:
    """Use 64 bits inside a `with` block."""
    return config.overriding("enable_x64", new_val)


def disable_jit(disable: bool = True) -> contextlib.AbstractContextManager[None]:
    """Inside a `with` block, run jitted functions, loops and branches as plain Python."""
    return config.overriding("disable_jit", disable)


def log_compiles(new_val: bool = True) -> contextlib.AbstractContextManager[None]:
    """Inside a `with` block, log each compilation and its cause to the logger `keel`."""
    return config.overriding("log_compiles", new_val)
