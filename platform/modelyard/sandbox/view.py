"""What a sandbox sees of the machine's files: the system's programs and libraries, and what Python can import."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = (
    *(f"{top}/{name}" for top in ("", "/usr", "/usr/local") for name in _PROGRAMS),
    *("/usr/local/cuda", "/usr/local/nvidia", "/nix/store"),
    # /etc also holds passwords and keys, so only these parts of it.
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/fonts"),
    *("/etc/mime.types", "/etc/protocols", "/etc/services", "/etc/terminfo", "/etc/crypto-policies"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/pki/ca-trust"),
    *("/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf"),
    # Libraries size their thread pools and their blocks by these.
    *("/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/kernel/mm/transparent_hugepage"),
    *("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)
# A prefix can be a checkout, or ~/.local, so it is never shown whole.
_OF_A_PREFIX = (
    *("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl"),
    *("etc/jupyter", "share/jupyter", "share/terminfo", "share/zoneinfo"),
)
_MOST_LINKS = 40


@dataclass(frozen=True)
class View:
    """`mounts` go from the outside in. Each shows a path read-only, or covers it with an empty folder."""

    mounts: tuple[tuple[Path, bool], ...]
    links: tuple[tuple[Path, Path], ...]

    def shows(self, path: Path) -> bool:
        return next((shown for mount, shown in reversed(self.mounts) if path.is_relative_to(mount)), False)


NOTHING = View((), ())


def of_this_python(secret: Iterable[Path], extra: Iterable[Path] = ()) -> View:
    """The folders in `secret`, the home folder and checkouts stay hidden, but for the code that lies inside them."""
    prefixes = {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}
    shown = [*map(Path, _SYSTEM), *(Path(prefix, name) for prefix in prefixes for name in _OF_A_PREFIX)]
    shown += [Path(sys.executable), *extra]
    libraries = [entry for name in ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH") for entry in _entries(name)]
    hidden = [Path.home(), *secret]
    installed = plan(shown, [])
    # The first entry may be only the folder that this process was started from.
    import_path = [*sys.path[0 if sys.flags.safe_path else 1 :], *_entries("PYTHONPATH")]
    for root in {Path(entry) for entry in import_path if Path(entry).is_absolute()}:
        if Path.home().resolve().is_relative_to(root.resolve()):
            continue
        hidden += _checkout(root, prefixes)
        if not installed.shows(root.resolve()) or _checkout(root, prefixes):
            shown += _importable(root)
    # A library path that holds a hidden folder, such as "/", is a mistake that would show too much.
    shown += [path for path in map(Path, libraries) if not any(each.is_relative_to(path) for each in hidden)]
    return plan(shown, hidden)


def plan(shown: Iterable[Path], hidden: Iterable[Path]) -> View:
    """The fewest mounts for which the nearest named ancestor of a path decides. A path named in both is hidden."""
    links: dict[Path, Path] = {}
    wanted = {_follow(path, links): True for path in shown if path.is_absolute() and os.access(path, os.F_OK)}
    wanted |= {path.resolve(): False for path in hidden if os.access(path, os.F_OK)}
    view = NOTHING
    for path in sorted(wanted, key=lambda path: path.parts):
        if view.shows(path) != wanted[path]:
            view = View((*view.mounts, (path, wanted[path])), ())
    return View(view.mounts, tuple(sorted(link for link in links.items() if not view.shows(link[0]))))


def _follow(path: Path, links: dict[Path, Path]) -> Path:
    """Resolves the path, and notes each link on the way, since programs know it by the name that it was given."""
    reached, ahead, followed = Path("/"), list(path.parts[1:]), 0
    while ahead and followed < _MOST_LINKS:
        step = reached.parent if ahead[0] == ".." else reached / ahead[0]
        if step.is_symlink():
            links[step], followed = step.readlink(), followed + 1
            reached, ahead = Path("/"), [*(reached / links[step]).parts[1:], *ahead[1:]]
        else:
            reached, ahead = step, ahead[1:]
    return reached


def _entries(variable: str) -> list[str]:
    return [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _checkout(root: Path, prefixes: Iterable[str]) -> list[Path]:
    """The working tree that an editable install points into, if it is one."""
    if any(root.is_relative_to(Path(prefix, "lib")) for prefix in prefixes):
        return []
    folders = [folder for folder in (root, root.parent) if folder != folder.parent]
    return [folder for folder in folders if _is_checkout(folder)]


def _is_checkout(folder: Path) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in (".git", "pyproject.toml"))


def _importable(root: Path) -> Iterator[Path]:
    """The modules and packages of a folder on the import path, without the files that lie beside them."""
    if not os.access(root, os.R_OK):
        return
    if not root.is_dir() or any(root.glob("*.dist-info")):
        yield root
        return
    for entry in root.iterdir():
        is_package = entry.name.isidentifier() and (any(entry.glob("*.py")) or any(entry.glob("*/__init__.py")))
        if (is_package and not _is_checkout(entry)) or entry.suffix in (".py", ".so", ".egg-info"):
            yield entry
