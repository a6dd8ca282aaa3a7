"""The process of a model's code, from the side that starts it. Nothing that it sends is trusted."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

import modelyard
from modelyard.bundle.manifest import BundleError
from modelyard.lifeline import describe_exit
from modelyard.model_host import wire
from modelyard.model_host.wire import Message
from modelyard.tables import TableError

PYTHON_VARIABLE = "MODELYARD_PYTHON"
# The folder may hold all the node's packages, so it is on the path only while the host is imported.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from modelyard.model_host.main import main; "
    "del sys.path[0]; main()"
)
_GLANCE = 0.1
_TO_SHOW_ITS_STACK, _TO_EXIT = 0.3, 2.0
_LONGEST_ERROR = 1500


class CodeError(BundleError):
    """The model's code raised, or gave what it should not."""


class Interrupted(CodeError):
    """Its process died or was stopped, so each further try costs a start."""


class Refused(TableError):
    """The code says that the fault is the caller's."""


class Child:
    """For one thread at a time."""

    def __init__(self, folder: Path, entry: str) -> None:
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(_GLANCE)
        python, root = os.environ.get(PYTHON_VARIABLE) or sys.executable, Path(modelyard.__file__).parent.parent
        variables = {name: value for name, value in os.environ.items() if name != "MODELYARD_TOKEN"}
        with theirs:
            command = [python, "-P", "-u", "-c", _START, str(root), str(theirs.fileno()), str(folder.resolve()), entry]
            try:
                self._process = subprocess.Popen(
                    command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
                )
            except OSError as error:
                self._channel.close()
                raise CodeError(f"{python} cannot be started: {error.strerror}.") from error
        self._deadline = 0.0
        self._family: set[psutil.Process] = set()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: Message, subject: str, seconds: float, remedy: str = "") -> Message:
        """`subject` is what messages call the code that runs. `remedy` follows the news that it took too long."""
        self._deadline = time.monotonic() + seconds
        try:
            for part in wire.encode(request):
                self._write(part)
            answer = wire.decode(self._read)
        except wire.TooLong as error:
            raise Refused(f"The inputs take {error}. Send fewer rows at once.") from error
        except TimeoutError:
            print(f"{subject} has run for {seconds:g} s, and is stopped. It was here:", file=sys.stderr, flush=True)
            self._process.send_signal(signal.Signals[wire.SHOW_STACK])
            self._end(_TO_SHOW_ITS_STACK)
            raise Interrupted(f"{subject} did not finish within {seconds:g} s, and was stopped.{remedy}") from None
        except (EOFError, OSError):
            self._end(_TO_EXIT)
            ended = f"The model's process {describe_exit(self._process.returncode)} during {subject}."
            print(ended, file=sys.stderr, flush=True)
            raise Interrupted(ended) from None
        except ValueError:
            self._end(0)
            raise Interrupted(f"{subject} wrote to the socket on which the model's process answers.") from None
        if "error" in answer:
            text = str(answer["error"])[:_LONGEST_ERROR].encode(errors="replace").decode().replace("\0", "")
            raise Refused(text) if answer.get("refused") else CodeError(text)
        return answer

    def note_family(self) -> None:
        """Once it has died, nothing shows which processes it started."""
        if self.is_alive:
            with contextlib.suppress(psutil.Error):
                self._family.update(psutil.Process(self._process.pid).children(recursive=True))

    def close(self) -> None:
        """The end of its input lets it exit in good order."""
        self._channel.close()
        self._end(_TO_EXIT)

    def _end(self, patience: float) -> None:
        self.note_family()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._process.kill()
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        self._process.wait()
        self._channel.close()

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            try:
                left = left[self._channel.send(left) :]
            except TimeoutError:
                self._check()

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            try:
                if not (part := self._channel.recv(min(size, 2**20))):
                    raise EOFError
            except TimeoutError:
                self._check()
                continue
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    def _check(self) -> None:
        # A process that it forked keeps the socket open after its own death.
        if not self.is_alive:
            raise EOFError
        if time.monotonic() > self._deadline:
            raise TimeoutError
