"""Installs the extra that suits this machine's NVIDIA driver and cards into the Python that runs it.

The Makefile runs `python requirements/cuda.py auto|cuda12|cuda13|none`. The pins are in the files beside this one.
"""

import ctypes
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

Version = tuple[int, int]


class Extra(NamedTuple):
    driver: Version
    oldest_card: Version


# Newest first. Within one major version, machine code from any NVRTC loads on any driver.
EXTRAS = {"cuda13": Extra((13, 0), (7, 5)), "cuda12": Extra((12, 0), (5, 0))}
_COMPUTE_CAPABILITY = (75, 76)  # The driver's numbers for the attributes that hold the major and the minor part.


class NoGpu(Exception):
    pass


def ask_the_driver() -> tuple[Version, list[Version]]:
    """The newest CUDA that the driver supports, and the compute capability of each visible card."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise NoGpu("no NVIDIA driver was found") from None

    def check(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise NoGpu(f"the NVIDIA driver offers no GPU ({function} gave error {status})")

    def ask(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        check(function, ctypes.byref(answer), *arguments)
        return answer.value

    check("cuInit", 0)
    version, cards = ask("cuDriverGetVersion"), []
    for index in range(ask("cuDeviceGetCount")):
        major, minor = (ask("cuDeviceGetAttribute", part, ask("cuDeviceGet", index)) for part in _COMPUTE_CAPABILITY)
        cards.append((major, minor))
    return (version // 1000, version % 1000 // 10), cards


def choose(driver: Version, cards: Sequence[Version]) -> tuple[str, str]:
    """The newest extra that serves the most cards, and why."""
    if not cards:
        raise NoGpu("the NVIDIA driver offers no GPU")
    capabilities = " and ".join(f"{major}.{minor}" for major, minor in sorted(set(cards)))
    facts = f"the driver supports CUDA {driver[0]}.{driver[1]}, and the compute capability is {capabilities}"
    served = {
        name: sum(driver >= extra.driver and card >= extra.oldest_card for card in cards)
        for name, extra in EXTRAS.items()
    }
    best = max(served, key=served.__getitem__)
    if not served[best]:
        raise NoGpu(f"{facts}, but keel needs CUDA 12.0 and compute capability 5.0")
    return best, facts


def pins(extra: str) -> dict[str, str]:
    lines = Path(__file__).with_name(f"{extra}.txt").read_text().splitlines()
    wanted = [each for each in map(Requirement, lines) if each.marker is None or each.marker.evaluate()]
    return {canonicalize_name(each.name): next(iter(each.specifier)).version for each in wanted}


def changes(extra: str, installed: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The packages to remove, and then the pins to install."""
    wanted = pins(extra)
    remove = {name for other in EXTRAS for name in pins(other) if name in installed and name not in wanted}
    if any(name.startswith("cupy") for name in remove):
        # Both builds of CuPy own the same files, so removing one guts the other.
        remove |= {name for name in installed if name.startswith("cupy-cuda")}
    missing = [name for name in wanted if name in remove or installed.get(name) != wanted[name]]
    return sorted(remove), [f"{name}=={wanted[name]}" for name in missing]


def _pip(*arguments: str) -> None:
    if subprocess.call([sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]):
        sys.exit("The GPU packages could not be installed; pip's message is above. CUDA_EXTRA=none does without them.")


def main(extra: str = "auto") -> None:
    if extra not in ("auto", "none", *EXTRAS):
        sys.exit(f"CUDA_EXTRA must be auto, {', '.join(sorted(EXTRAS))} or none, not {extra!r}.")
    try:
        if extra == "none":
            raise NoGpu("CUDA_EXTRA is none")
        extra, why = choose(*ask_the_driver()) if extra == "auto" else (extra, "CUDA_EXTRA names it")
    except NoGpu as cause:
        print(f"No GPU packages are added: {cause}.")
        return
    print(f"Using the extra {extra}: {why}.", flush=True)
    installed = {str(canonicalize_name(each.name)): each.version for each in metadata.distributions()}
    remove, install = changes(extra, installed)
    if remove:
        _pip("uninstall", "--yes", *remove)
    if install:
        print("Installing CuPy and NVIDIA's libraries. The first time takes a few minutes.", flush=True)
        _pip("install", "--no-deps", *install)


if __name__ == "__main__":
    main(*sys.argv[1:])
