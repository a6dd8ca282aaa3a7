"""A private package index on loopback, which serves a folder as PEP 503 has it."""

import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wheels import wheel_folder

PASSWORD = "s3cret/pa55"
AUTHORIZATION = "Basic " + base64.b64encode(f"builder:{PASSWORD}".encode()).decode()


class PrivateIndex(ThreadingHTTPServer):
    """With `files_at`, its pages link to another server, as a public index's do."""

    def __init__(self, folder, *, private=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.private, self.files_at = wheel_folder(folder), private, "../.."
        self.host = f"127.0.0.1:{self.server_port}"
        self.requests = []
        self.damaged = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def url(self, password=PASSWORD):
        return f"http://builder:{password.replace('/', '%2F')}@{self.host}/path-t0ken/simple"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, (kind, name) = self.server, self.path.strip("/").split("/")[-2:]
        part = self.headers["Range"]
        index.requests.append((self.command, name, part, self.headers["Authorization"]))
        if index.private and self.headers["Authorization"] != AUTHORIZATION:
            self._answer(401, b"")
        elif kind == "files":
            self._file((index.folder / name).read_bytes(), part)
        elif files := list(index.folder.glob(f"{name}-*")):
            links = [
                f'<a href="{index.files_at}/files/{file.name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}"'
                + (' data-requires-python="&gt;=4"' if "-4." in file.name else "")
                + f">{file.name}</a>"
                for file in files
            ]
            self._answer(200, "".join(links).encode(), {"Content-Type": "text/html"})
        else:
            self._answer(404, b"")

    do_HEAD = do_GET

    def _file(self, content, part):
        if not part:
            self._answer(200, content + b"\0" * self.server.damaged, {"Accept-Ranges": "bytes"})
            return
        first, last = part.removeprefix("bytes=").split("-")
        start, end = (int(first), int(last or len(content) - 1)) if first else (-int(last), len(content) - 1)
        start, end = max(start + len(content), 0) if start < 0 else start, min(end, len(content) - 1)
        self._answer(206, content[start : end + 1], {"Content-Range": f"bytes {start}-{end}/{len(content)}"})

    def _answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
