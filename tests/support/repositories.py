"""Real git repositories, and git's own server for them."""

import base64
import http.server
import os
import subprocess
import threading

from tests.support.requirements import require_program

_PLAIN = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *words):
    command = [require_program("git"), "-c", "user.name=Olive", "-c", "user.email=olive@example.com", *words]
    return subprocess.run(command, cwd=folder, env=os.environ | _PLAIN, check=True, capture_output=True).stdout.decode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def commit(folder, files):
    """Makes the repository if need be, and gives the new commit's hash."""
    git(write(folder, files), "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Change")
    return git(folder, "rev-parse", "HEAD").strip()


class GitServer(http.server.ThreadingHTTPServer):
    """Serves the repositories in `root`. Those under /private ask for `password`, and /moved leads to `moved_to`."""

    def __init__(self, root, password="", address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.root, self.password, self.moved_to = root, password, ""
        self.host = f"{address}:{self.server_port}"
        self.url = f"http://{self.host}"
        self.authorizations = []  # One for each request.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.authorizations.append(authorization := self.headers.get("Authorization", ""))
        password = base64.b64decode(authorization.removeprefix("Basic ")).decode().partition(":")[2]
        if path.startswith("/moved"):
            return self._answer(302, [f"Location: {self.server.moved_to}{self.path.removeprefix('/moved')}"])
        if path.startswith("/private") and password != self.server.password:
            return self._answer(401, ['WWW-Authenticate: Basic realm="git"'])
        request = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | _PLAIN | request, capture_output=True
        )
        head, _, content = answer.stdout.partition(b"\r\n\r\n")
        headers = head.decode().split("\r\n")
        return self._answer(int(headers[0].split()[1]) if headers[0].startswith("Status") else 200, headers, content)

    do_POST = do_GET

    def _answer(self, status, headers, content=b""):
        self.send_response(status)
        for header in [*headers, f"Content-Length: {len(content)}"]:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *words):
        pass
