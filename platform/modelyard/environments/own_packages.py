"""`keel` and `modelyard` as requirements.

Every environment imports them from the node's own installation, since a package of that name on an index would be a
stranger's. Naming one installs what it needs.
"""

import importlib.metadata
from collections.abc import Iterable
from functools import cache

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# Their versions are those that Modelyard's own distribution asks for.
_NEEDS = {
    "keel": (
        *("llvmlite", "ml-dtypes", "numpy", "opt-einsum", "platformdirs", "safetensors", "scipy", "tensorboardx"),
        *("tqdm", "mpi4py", "mpich"),
    ),
    "modelyard": ("httpx", "pathspec", "platformdirs", "pydantic", "rich", "typer"),
}
_EXTRAS = {"keel": ("cuda12", "cuda13"), "modelyard": ()}


def check(requirement: Requirement) -> None:
    """Raises ValueError, with the end of a sentence about the line."""
    if (name := canonicalize_name(requirement.name)) not in _NEEDS:
        return
    if requirement.specifier or requirement.marker:
        raise ValueError(f'puts a condition on {name}, which is always the site\'s own. Write just "{name}".')
    if unknown := requirement.extras - set(_EXTRAS[name]):
        known = " and ".join(_EXTRAS[name]) or "none"
        raise ValueError(f'asks for the extra "{min(unknown)}" of {name}, which has {known}.')


def expanded(requirements: Iterable[str]) -> list[str]:
    """What the installer is asked for."""
    lines = []
    for line in requirements:
        asked = Requirement(line)
        if (name := canonicalize_name(asked.name)) not in _NEEDS:
            lines.append(line)
            continue
        for each in _declared():
            if each.marker is None or "extra" not in str(each.marker):
                wanted = canonicalize_name(each.name) in _NEEDS[name]
            else:
                wanted = any(each.marker.evaluate({"extra": extra}) for extra in asked.extras)
            if wanted:
                lines.append(f"{each.name}{each.specifier}")
    return list(dict.fromkeys(lines))


@cache
def _declared() -> list[Requirement]:
    return [Requirement(line) for line in importlib.metadata.requires("modelyard") or ()]
