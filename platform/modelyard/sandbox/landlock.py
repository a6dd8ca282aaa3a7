"""Confining a process from within, by Linux's Landlock. It works inside a sandbox, which allows no second one.

Whatever the rules, a confined process cannot trace others, or read their memory, variables or descriptors.
"""

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH, _NET_PORT, _PR_SET_NO_NEW_PRIVS = 1, 1, 2, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_TCP = _SOCKETS_AND_SIGNALS = 3
_ABSTRACT_SOCKETS = 1
_CAPABILITIES_V3 = 0x20080522


def version() -> int:
    """0 where the kernel has no Landlock, or a container hides it."""
    return max(_call(_CREATE_RULESET, 0, 0, _ASK_VERSION), 0) if sys.platform == "linux" else 0


def confine(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    """For good, and for every thread and process that this thread starts. Raises OSError.

    It can still list any folder. From Linux 6.7 it has no TCP, and from 6.12 it cannot signal other processes.
    """
    abi = version()
    rights = ((1 << {1: 13, 2: 14}.get(abi, 15)) - 1) & ~_READ_DIR
    handled = struct.pack("=QQQ", rights, _TCP * (abi >= 4), _SOCKETS_AND_SIGNALS * (abi >= 6))
    rules = _checked(_call(_CREATE_RULESET, handled, len(handled), 0))
    try:
        for paths, allowed in ((readable, _EXECUTE | _READ_FILE), (writable, rights)):
            for path in filter(Path.exists, paths):
                place = os.open(path, os.O_PATH)
                rule = struct.pack("=Qi", allowed if path.is_dir() else allowed & _ON_FILES, place)
                _checked(_call(_ADD_RULE, rules, _PATH_BENEATH, rule, 0))
                os.close(place)
        _restrict(rules)
    finally:
        os.close(rules)
    # Root's CAP_PERFMON would let it read other processes' variables whatever Landlock says.
    keep_capabilities(0)


def confine_ports(ports: Iterable[int]) -> None:
    """Leaves only these TCP ports to bind and to connect to, and no abstract socket of an unconfined process.

    It needs version 6, of Linux 6.12. Raises OSError.
    """
    handled = struct.pack("=QQQ", 0, _TCP, _ABSTRACT_SOCKETS)
    rules = _checked(_call(_CREATE_RULESET, handled, len(handled), 0))
    try:
        for port in ports:
            _checked(_call(_ADD_RULE, rules, _NET_PORT, struct.pack("=QQ", _TCP, port), 0))
        _restrict(rules)
    finally:
        os.close(rules)


def keep_capabilities(mask: int) -> None:
    """Gives up all but these of the first 32, and passes none on to a program."""
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITIES_V3, 0))
    _checked(_libc().capset(header, struct.pack("=6I", mask, mask, 0, 0, 0, 0)))


def _restrict(rules: int) -> None:
    _checked(_libc().prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(_call(_RESTRICT_SELF, rules, 0))


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(number: int, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments)]
    return int(_libc().syscall(*words))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
