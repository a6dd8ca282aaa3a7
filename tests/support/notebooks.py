"""A real notebook, entered as a browser would enter it: by a ticket, through the proxy."""

import contextlib
import itertools
import json
import socket
import struct
import uuid

import httpx
from websockets.sync.client import connect

from tests.support.waiting import eventually

SUBPROTOCOL = "v1.kernel.websocket.jupyter.org"
PATIENCE = 180

_PARTS = ("header", "parent_header", "metadata", "content")


def address_of(host):
    """Browsers know that every name under localhost is loopback, and resolvers need not."""
    return "127.0.0.1" if host.endswith(".localhost") else host


class _Transport(httpx.HTTPTransport):
    def handle_request(self, request):
        url = request.url.copy_with(host=address_of(request.url.host))
        moved = httpx.Request(
            request.method, url, headers=request.headers, stream=request.stream, extensions=request.extensions
        )
        return super().handle_request(moved)


def visitor(**options):
    """A client that has no cookie yet, and reaches notebooks' origins."""
    return httpx.Client(transport=_Transport(), timeout=PATIENCE, trust_env=False, **options)


def checked(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


class CellError(AssertionError):
    pass


class Kernel:
    """Speaks the binary protocol that JupyterLab does."""

    def __init__(self, lab, kernel_id):
        self.id, self._session = kernel_id, uuid.uuid4().hex
        self.socket = lab.socket(f"/api/kernels/{kernel_id}/channels?session_id={self._session}", [SUBPROTOCOL])
        assert self.socket.subprotocol == SUBPROTOCOL

    def send(self, kind, **content):
        """Gives the message's id."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "session": self._session, "version": "5.3"}
        header |= {"username": "", "date": "2030-01-01T00:00:00Z"}
        parts = [b"shell", *(json.dumps(part).encode() for part in (header, {}, {}, content))]
        offsets = list(itertools.accumulate(map(len, parts), initial=8 * (len(parts) + 2)))
        self.socket.send(struct.pack(f"<{len(offsets) + 1}Q", len(offsets), *offsets) + b"".join(parts))
        return header["msg_id"]

    def receive(self):
        frame = self.socket.recv(PATIENCE)
        offsets = struct.unpack_from(f"<{struct.unpack_from('<Q', frame)[0]}Q", frame, 8)
        channel, *parts = (frame[start:end] for start, end in itertools.pairwise(offsets))
        return {"channel": channel.decode()} | dict(zip(_PARTS, map(json.loads, parts), strict=False))

    def submit(self, code):
        """Does not wait. `outputs` takes the id that it gives."""
        return self.send("execute_request", code=code, silent=False, allow_stdin=False, stop_on_error=False)

    def outputs(self, request_id):
        """The kind and the content of each thing that the cell puts out, until it has ended."""
        while True:
            message = self.receive()
            kind, content = message["header"]["msg_type"], message["content"]
            if kind == "status" and content["execution_state"] in ("restarting", "dead"):
                raise CellError("The kernel died.")
            if message["channel"] != "iopub" or message["parent_header"].get("msg_id") != request_id:
                continue
            if kind == "status" and content["execution_state"] == "idle":
                return
            if kind not in ("status", "execute_input"):
                yield kind, content

    def run(self, code):
        """What the cell printed, and then its value, stripped. Raises `CellError` if it raises."""
        pieces, error = [], None
        for kind, content in self.outputs(self.submit(code)):
            if kind == "stream":
                pieces.append(content["text"])
            elif kind in ("execute_result", "display_data"):
                pieces.append(content["data"].get("text/plain", "") + "\n")
            elif kind == "error":
                error = "\n".join([f"{content['ename']}: {content['evalue']}", *content["traceback"]])
        if error:
            raise CellError("".join([*pieces, error]))
        return "".join(pieces).strip()


class Lab:
    """`api` is an httpx client of the site's API, as the notebook's owner. `http` is one of its Jupyter."""

    def __init__(self, api, notebook_id):
        self.api, self.id, self.path = api, notebook_id, f"/notebooks/{notebook_id}"
        self.http = self.origin = self.cookie = self._kernel = None
        self._opened = contextlib.ExitStack()

    def shown(self):
        return checked(self.api.get(self.path))

    def log(self):
        return checked(self.api.get(f"/workloads/{self.shown()['workload']['id']}/logs"))["text"]

    def wait_for(self, *states):
        def arrived():
            shown = self.shown()
            assert shown["state"] != "failed" or "failed" in states, f"{shown['reason']}\n{self.log()}"
            return shown["state"] in states and shown

        return eventually(arrived, timeout=PATIENCE, what=f"the notebook to be {' or '.join(states)}")

    def ticket(self, **body):
        """The address that lets one browser in."""
        return checked(self.api.post(f"{self.path}/tickets", json=body))["url"]

    def enter(self):
        """Waits until it is running."""
        self.leave()
        shown = self.wait_for("running", "stopped")
        assert shown["state"] == "running", f"{shown['reason']}\n{self.log()}"
        url = httpx.URL(self.ticket())
        with visitor() as browser:
            entered = browser.get(url)
        assert entered.is_redirect, entered.text
        self.origin = f"{url.scheme}://{url.netloc.decode()}"
        self.cookie = entered.headers["Set-Cookie"].partition(";")[0]
        headers = {"Cookie": self.cookie, "Origin": self.origin}
        self.http = self._opened.enter_context(visitor(base_url=self.origin, headers=headers))
        return self

    def leave(self):
        """Closes its connections, as closing the tab would."""
        self._opened.close()
        self._kernel = None

    def socket(self, path, subprotocols=None, *, origin=None):
        url = httpx.URL(self.origin)
        connection = self._opened.enter_context(socket.create_connection((address_of(url.host), url.port)))
        opened = connect(
            f"ws://{url.netloc.decode()}{path}",
            sock=connection,
            origin=origin or self.origin,
            subprotocols=subprotocols,
            additional_headers={"Cookie": self.cookie},
            max_size=None,
            max_queue=None,
            open_timeout=PATIENCE,
            ping_interval=None,
        )
        return self._opened.enter_context(opened)

    def kernel(self, kernel_id=None):
        """A new one, or another connection to one that runs."""
        return Kernel(self, kernel_id or checked(self.http.post("/api/kernels", json={"name": "python3"}))["id"])

    def run(self, code):
        """In one kernel, which is started when it is first needed."""
        self._kernel = self._kernel or self.kernel()
        return self._kernel.run(code)

    def start(self):
        checked(self.api.post(f"{self.path}/start"))
        return self.enter()

    def stop(self):
        self.leave()
        checked(self.api.post(f"{self.path}/stop"))
        return self.wait_for("stopped", "failed")


@contextlib.contextmanager
def created(api, project_id, **body):
    """One that has been asked to start, and may not have. It is stopped at the end."""
    lab = Lab(api, checked(api.post(f"/projects/{project_id}/notebooks", json=body))["id"])
    try:
        yield lab
    finally:
        lab.leave()
        if api.get(lab.path).status_code != 404:
            lab.stop()


@contextlib.contextmanager
def running(api, project_id, **body):
    with created(api, project_id, **body) as lab:
        yield lab.enter()
