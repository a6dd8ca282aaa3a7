"""What the node and the JupyterLab in its sandbox tell each other."""

import socket
import time
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from modelyard.sandbox import untrusted

MODULE = "modelyard_notebooks.inside.process"

# Jupyter serves at "/" on the workspace's socket, to requests with the header `Authorization: token <this>`.
TOKEN_VARIABLE = "MODELYARD_JUPYTER_TOKEN"
# The two folders, as the process sees them. A notebook may have no shared one.
HOME_VARIABLE = "MODELYARD_HOME_DIR"
SHARED_VARIABLE = "MODELYARD_SHARED_DIR"

# Names in the home: a link to the shared folder, and the folder that holds what `pip install` adds.
SHARED_LINK = "shared"
PRIVATE_FOLDER = ".modelyard"

# What a kernel needs of an environment. JupyterLab and pip are the node's.
KERNEL_REQUIREMENTS = ("ipykernel", "ipywidgets", "modelyard")

TENDING_PATH = "/modelyard/tending"

_PLAN_FILE = "notebook.json"
_LONGEST_ANSWER = 16 * 1024


class GitCredential(BaseModel):
    host: str
    """A name, with its port unless that is the usual one. It is sent only over HTTPS, unless it starts with http://."""

    username: str
    token: str = Field(repr=False)


class Plan(BaseModel):
    name: str = ""
    link: str = ""
    """The whole address of the notebook's page on the platform."""

    environment: str = ""
    """Its name, or nothing for the node's own Python."""

    repository: str = ""
    """Cloned into the home once, at the first start at which that succeeds."""

    ref: str = ""
    git_name: str = ""
    git_email: str = ""
    credentials: list[GitCredential] = []

    shared_absent: str = ""
    """Why it has no shared folder this time."""

    saving_seconds: float = 20.0
    """How long a stop waits for open pages to save."""

    def write(self, inputs: Path) -> None:
        (inputs / _PLAN_FILE).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def read(cls, inputs: Path) -> Self:
        return cls.model_validate_json((inputs / _PLAN_FILE).read_bytes())


class Notice(BaseModel):
    """All that the user should know now. Each replaces the one before."""

    stops_in: float | None = None
    """Seconds, given only once it is time to warn."""

    cause: Literal["idle", "lifetime"] = "idle"
    memory_kills: int = 0
    """How many processes the memory limit has ended since this start."""

    offline: bool = False


class Status(BaseModel):
    """The notebook's user can make it say anything within these bounds."""

    idle_seconds: float = Field(ge=0, le=1e9)
    """Since it started, was last used or was kept running from JupyterLab's warning. While it is busy, 0."""

    busy: bool = False
    """A kernel is executing, or a terminal has a command in the foreground."""

    kernels: int = Field(0, ge=0, le=10_000)
    terminals: int = Field(0, ge=0, le=10_000)
    problem: str = Field("", max_length=1000, pattern=r"^[^\x00]*$")
    """Why the repository could not be cloned."""


def exchange(serve_socket: Path, token: str, notice: Notice, patience: float = 10.0) -> Status | None:
    """For the node. It counts as no activity. None if Jupyter gives no proper answer within `patience` seconds."""
    body = notice.model_dump_json().encode()
    head = f"POST {TENDING_PATH} HTTP/1.0\r\nHost: localhost\r\nAuthorization: token {token}\r\n"
    deadline, answer = time.monotonic() + patience, b""
    try:
        with untrusted.socket_address(serve_socket) as address, socket.socket(socket.AF_UNIX) as server:
            server.settimeout(patience)
            server.connect(address)
            server.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            while len(answer) < _LONGEST_ANSWER and (piece := server.recv(_LONGEST_ANSWER)):
                answer += piece
                server.settimeout(deadline - time.monotonic())
        return Status.model_validate_json(answer.partition(b"\r\n\r\n")[2])
    except (OSError, ValueError):
        return None
