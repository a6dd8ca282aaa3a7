"""Narrows what a sandbox can do with a network that it shares with its node.

Landlock holds TCP to some ports, and closes the node's abstract sockets. It sees only `bind` and `connect` on plain TCP
sockets, so a seccomp filter refuses every other way to send: other protocols, TCP Fast Open and io_uring.
"""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from modelyard.sandbox import landlock


class _Calls(NamedTuple):
    architecture: int
    socket: int
    socketpair: int
    setsockopt: int
    sendto: int
    sendmsg: int
    sendmmsg: int


_CALLS = {
    "x86_64": _Calls(0xC000003E, 41, 53, 54, 44, 46, 307),
    "aarch64": _Calls(0xC00000B7, 198, 199, 208, 206, 211, 269),
}
_IO_URING_SETUP, _X32_CALLS = 425, 0x40000000
_AF_NETLINK, _NETLINK_ROUTE, _TYPE_BITS, _MSG_FASTOPEN, _TCP_ULP = 16, 0, 0xF, 0x20000000, 31
_LOAD, _AND, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE = 0, 4
_ALLOW, _ERRNO = 0x7FFF0000, 0x50000
_PR_SET_SECCOMP, _FILTER = 22, 2
_SCOPES_SOCKETS = 6

# A label, or an operation, its operand, and for a test the labels to go to if it holds and if not. "" is the next line.
_Line = str | tuple[int, int] | tuple[int, int, str, str]


def problem() -> str:
    """Why this machine cannot raise one."""
    if landlock.version() < _SCOPES_SOCKETS:
        return "that needs Linux 6.12 or later, with Landlock"
    return "" if os.uname().machine in _CALLS else "that needs an x86-64 or ARM64 processor"


def raise_around(ports: Iterable[int]) -> None:
    """For good, and for all that this process starts. It may also bind port 0, for which the kernel chooses."""
    landlock.confine_ports([0, *ports])
    code = _assemble(_filter(_CALLS[os.uname().machine]))
    held = ctypes.create_string_buffer(code)
    program = struct.pack("@HP", len(code) // 8, ctypes.addressof(held))
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_FILTER), program) < 0:
        raise OSError(ctypes.get_errno(), f"seccomp: {os.strerror(ctypes.get_errno())}")


def _filter(calls: _Calls) -> list[_Line]:
    return [
        (_LOAD, _ARCHITECTURE),
        (_IF_EQUAL, calls.architecture, "", "absent"),
        (_LOAD, _NUMBER),
        (_IF_ANY_BIT, _X32_CALLS, "absent", ""),
        (_IF_EQUAL, _IO_URING_SETUP, "absent", ""),
        (_IF_EQUAL, calls.socket, "socket", ""),
        (_IF_EQUAL, calls.socketpair, "socket", ""),
        (_IF_EQUAL, calls.setsockopt, "option", ""),
        (_IF_EQUAL, calls.sendto, "fourth has flags", ""),
        (_IF_EQUAL, calls.sendmmsg, "fourth has flags", ""),
        (_IF_EQUAL, calls.sendmsg, "", "allow"),
        _argument(2),
        (_IF_ANY_BIT, _MSG_FASTOPEN, "refuse", "allow"),
        "fourth has flags",
        _argument(3),
        (_IF_ANY_BIT, _MSG_FASTOPEN, "refuse", "allow"),
        # It can turn a TCP socket into one of another protocol.
        "option",
        _argument(1),
        (_IF_EQUAL, socket.IPPROTO_TCP, "", "allow"),
        _argument(2),
        (_IF_EQUAL, _TCP_ULP, "refuse", "allow"),
        "socket",
        _argument(0),
        (_IF_EQUAL, socket.AF_UNIX, "allow", ""),
        (_IF_EQUAL, socket.AF_INET, "internet", ""),
        (_IF_EQUAL, socket.AF_INET6, "internet", ""),
        # Libraries list the interfaces through it.
        (_IF_EQUAL, _AF_NETLINK, "", "refuse"),
        _argument(2),
        (_IF_EQUAL, _NETLINK_ROUTE, "allow", "refuse"),
        "internet",
        _argument(1),
        (_AND, _TYPE_BITS),
        (_IF_EQUAL, socket.SOCK_STREAM, "", "refuse"),
        _argument(2),
        (_IF_EQUAL, 0, "allow", ""),
        (_IF_EQUAL, socket.IPPROTO_TCP, "allow", "refuse"),
        "allow",
        (_RETURN, _ALLOW),
        "refuse",
        (_RETURN, _ERRNO | errno.EACCES),
        "absent",
        (_RETURN, _ERRNO | errno.ENOSYS),
    ]


def _argument(number: int) -> _Line:
    """Loads its lower half, which is all that the kernel reads of an `int`."""
    return (_LOAD, 16 + 8 * number)


def _assemble(lines: Sequence[_Line]) -> bytes:
    places: dict[str, int] = {}
    steps: list[tuple[int, int, str, str]] = []
    for line in lines:
        if isinstance(line, str):
            places[line] = len(steps)
        else:
            steps.append(line if len(line) == 4 else (*line, "", ""))
    return b"".join(
        struct.pack("=HBBI", operation, *(places[label] - at - 1 if label else 0 for label in labels), operand)
        for at, (operation, operand, *labels) in enumerate(steps)
    )
