"""A notebook's process in a real sandbox, with the test in the place of the node and the proxy."""

import contextlib
import json
import threading
import uuid

import httpx
from websockets.sync.client import unix_connect

from modelyard.cluster.agent.isolation import scratch_workspace
from modelyard_notebooks.inside import contract
from tests.support.waiting import eventually

TOKEN = "only-the-proxy-knows"


class Lab:
    def __init__(self, workspace, token=TOKEN, process=None):
        self.process, self.socket, self.log = process, workspace.serve_socket, ""
        self._token, self._headers = token, {"Authorization": f"token {token}"}
        transport = httpx.HTTPTransport(uds=str(self.socket))
        self.http = httpx.Client(
            transport=transport, base_url="http://notebook.test", headers=self._headers, timeout=120
        )

    def status(self, **notice):
        return contract.exchange(self.socket, self._token, contract.Notice(**notice), patience=120)

    def connect(self, path, *, token=True):
        uri, headers = f"ws://notebook.test{path}", self._headers if token else {}
        return unix_connect(str(self.socket), uri, additional_headers=headers, open_timeout=120, ping_interval=None)

    @contextlib.contextmanager
    def kernel(self, id=None):
        id = id or self.http.post("/api/kernels", json={}).raise_for_status().json()["id"]
        with self.connect(f"/api/kernels/{id}/channels?session_id={uuid.uuid4()}") as channels:
            yield Kernel(id, channels)

    def listen(self):
        for line in self.process.output:
            self.log += line.decode()


class Kernel:
    def __init__(self, id, channels):
        self.id, self._channels = id, channels

    def send(self, type, channel="shell", **content):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": type, "session": "test", "username": "", "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content, "channel": channel}
        self._channels.send(json.dumps(message))
        return header["msg_id"]

    def answers(self, request):
        """Until the kernel is done with it."""
        while True:
            message = json.loads(self._channels.recv(120))
            if message["parent_header"].get("msg_id") == request:
                if message["content"].get("execution_state") == "idle":
                    return
                yield message

    def begin(self, code):
        return self.answers(self.send("execute_request", code=code, silent=False))

    def run(self, code):
        said = [message["content"] for message in self.begin(code)]
        assert not (errors := [each for each in said if "traceback" in each]), errors[0]["evalue"]
        return "".join(each.get("text", "") for each in said).strip()


@contextlib.contextmanager
def running(isolation, home, plan=None, variables=None, shown=None):
    home.mkdir(exist_ok=True)
    given = {contract.TOKEN_VARIABLE: TOKEN, contract.HOME_VARIABLE: str(isolation.seen_folder("home", home))}
    with scratch_workspace() as workspace:
        (plan or contract.Plan()).write(workspace.inputs)
        folders = {"writable": {"home": home}, "shown": shown}
        with isolation.start(workspace, contract.MODULE, given | (variables or {}), **folders) as process:
            lab = Lab(workspace, process=process)
            listener = threading.Thread(target=lab.listen, daemon=True)
            listener.start()
            try:
                eventually(lambda: process.has_ended() or lab.status(), what="JupyterLab")
                assert not process.has_ended()
                yield lab
            finally:
                process.end()
                listener.join()
                lab.http.close()
                print(lab.log)
