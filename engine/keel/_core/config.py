"""Process-wide settings."""

from dataclasses import dataclass, fields


@dataclass(slots=True)
class Config:
    """Read a setting as an attribute, and change it with `update`."""

    enable_x64: bool = False
    """Keep 64-bit inputs, and make 64 bits the default. Otherwise they are narrowed to 32."""

    disable_jit: bool = False
    """Run jitted functions, loops and branches as plain Python, for debugging."""

    log_compiles: bool = False
    """Log each time that `jit` traces a function, with the argument that made it do so."""

    jit_cache_size: int = 128
    """How many compiled signatures each jitted function keeps."""

    buffer_pool_bytes: int = 1 << 30
    """How much freed memory is kept for the results of later calls."""

    def update(self, name: str, val: bool | int) -> None:
        """Change one setting. JAX's `jax_` prefix is accepted."""
        key = name.removeprefix("jax_")
        known = [setting.name for setting in fields(self)]
        if key not in known:
            raise AttributeError(f"keel has no setting {name!r}. Its settings are {', '.join(known)}.")
        kind = type(getattr(self, key))
        if not isinstance(val, int) or val < 0:
            wanted = "True or False" if kind is bool else "a whole number that is not negative"
            raise ValueError(f"The setting {key} takes {wanted}, not {val!r}.")
        setattr(self, key, kind(val))


config = Config()
