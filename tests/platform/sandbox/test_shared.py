"""One sandbox for several processes, fenced in on a network that the test makes."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

import modelyard
from modelyard.sandbox import fence
from tests.platform.sandbox.test_process import WALLS, WITHIN_THE_WALLS
from tests.support.requirements import require_program, require_root

STARTER = """
import socket, sys
from pathlib import Path
from modelyard.sandbox import bubblewrap, shared, view
root, tool, files = Path(sys.argv[1]), bubblewrap.Bubblewrap.find(), view.of_this_python([])
for name in "abc":
    (root / name).mkdir()
    (root / name).chmod(0o777)
members = [bubblewrap.Sandbox(tool, files, root / name, 2**25) for name in "ab"]
servers = [socket.create_server(("127.0.0.1", port)) for port in (5000, 5001)]
servers.append(socket.create_server("\\0the node's", family=socket.AF_UNIX))
with shared.Host(Path("/"), root / "c", members, shares_network=True) as host:
    host.begin([5001, 5002])
    for number, command in enumerate(sys.argv[2:]):
        with shared.Member(Path("/"), host, number % 2) as member:
            member.run([*command.split(" ", 2)], {})
            print(member.output.read().decode(), end="")
"""
PROBES = """
import ctypes, json, socket
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_STREAM
def own_abstract():
    with socket.create_server("\\0own", family=AF_UNIX):
        socket.socket(AF_UNIX).connect("\\0own")
def io_uring():
    if ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) < 0:
        raise PermissionError
closed = ("127.0.0.1", 5000)
probes = {
    "open port": lambda: socket.create_connection(("127.0.0.1", 5001)),
    "listen": lambda: [socket.create_server(("127.0.0.1", port)) for port in (0, 5002)],
    "own abstract socket": own_abstract,
    "interfaces": socket.if_nameindex,
    "closed port": lambda: socket.create_connection(closed),
    "closed port, mapped": lambda: socket.socket(AF_INET6).connect(("::ffff:127.0.0.1", 5000)),
    "listen elsewhere": lambda: socket.create_server(("127.0.0.1", 5003)),
    "the node's abstract socket": lambda: socket.socket(AF_UNIX).connect("\\0the node's"),
    "UDP": lambda: socket.socket(AF_INET, SOCK_DGRAM),
    "MPTCP": lambda: socket.socket(AF_INET, SOCK_STREAM, 262),
    "another family": lambda: socket.socket(socket.AF_VSOCK),
    "another layer": lambda: socket.socket().setsockopt(socket.IPPROTO_TCP, 31, b"smc"),
    "Fast Open": lambda: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, closed),
    "Fast Open by message": lambda: socket.socket().sendmsg([b"x"], [], socket.MSG_FASTOPEN, closed),
    "io_uring": io_uring,
}
allowed = []
for name, probe in probes.items():
    try:
        probe()
        allowed.append(name)
    except PermissionError:
        pass
print(json.dumps(allowed))
"""


@pytest.fixture(params=[0, 4321], ids=["as root", "as an ordinary user"])
def members(request):
    """Runs commands one after another, as the first member and the second in turn, and gives their lines."""
    require_root("to make a network namespace")
    require_program("bwrap")
    if problem := fence.problem():
        pytest.skip(f"This machine cannot confine a network: {problem}.")
    python, user = require_program("/usr/bin/python3"), request.param
    # Under /tmp and with the system's Python, since root's own may lie where no one else can read.
    with tempfile.TemporaryDirectory() as name:
        code = Path(name, "code")
        shutil.copytree(Path(psutil.__file__).parent, code / "psutil")
        shutil.copytree(Path(modelyard.__file__).with_name("sandbox"), code / "modelyard/sandbox")
        os.chown(name, user, user)
        Path(name).chmod(0o755)
        prefix = [require_program("unshare"), "--net", "sh", "-c", '"$0" link set lo up && exec "$@"']
        prefix += [require_program("ip"), require_program("setpriv"), f"--reuid={user}", f"--regid={user}"]
        prefix += ["--clear-groups", python, "-P", "-c", STARTER, name]
        options = {"cwd": "/", "text": True, "env": {"PYTHONPATH": code, "HOME": "/nowhere", "PATH": os.defpath}}
        yield lambda *commands: (user or 65534, subprocess.check_output([*prefix, *commands], **options).splitlines())


def test_a_member_has_the_walls_of_any_sandbox_and_only_the_open_ports(members):
    walls = f"/bin/sh -c {WALLS}\nmount -t tmpfs none /tmp 2>/dev/null && echo mounts; touch /tmp/own /dev/shm/common"
    other = "/bin/sh -c ls /tmp/own /dev/shm/common 2>/dev/null"
    user, lines = members(walls, other, f"/usr/bin/python3 -c {PROBES}")
    assert lines[:-1] == [str(user), *WITHIN_THE_WALLS, "/dev/shm/common"]
    assert json.loads(lines[-1]) == ["open port", "listen", "own abstract socket", "interfaces"]
