"""A real `modelyard up`, and the real command line against it."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

from tests.support import databases
from tests.support.waiting import eventually, free_ports


def command():
    """MODELYARD_TEST_COMMAND points the same tests at an installed copy."""
    return shlex.split(os.environ.get("MODELYARD_TEST_COMMAND", "")) or [str(Path(sys.executable).parent / "modelyard")]


def clean_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MODELYARD_", "DJANGO_"))}
    return inherited | variables


def modelyard(*arguments, variables=None, stdin="", cwd=None):
    result = subprocess.run(
        [*command(), *map(str, arguments)],
        env=clean_environment(**variables or {}),
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Site:
    def __init__(self, data_dir, admin_token=None, *, variables=None, arguments=(), fresh=False, machine=None):
        """A `fresh` one makes its own database, as a user's first does. So does that of an installed copy."""
        self.data_dir, self.admin_token = Path(data_dir), admin_token
        self.data_dir.mkdir(parents=True, exist_ok=True)
        database = self.data_dir / databases.FILE
        fresh = fresh or "MODELYARD_TEST_COMMAND" in os.environ or "MODELYARD_DATABASE_URL" in (variables or {})
        if not fresh and not database.exists():
            shutil.copy(databases.migrated(), database)
        self.port, self.inference_port, self.grpc_port, self.notebook_port = free_ports(4)
        self.host, self._prefix = (machine.address, machine.prefix) if machine else ("127.0.0.1", [])
        self.url, self.gateway_url = f"http://{self.host}:{self.port}", f"http://{self.host}:{self.inference_port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {admin_token}"} if admin_token else {},
            timeout=60,
            trust_env=False,
        )
        self._variables = (variables or {}) | ({"MODELYARD_ADMIN_TOKEN": admin_token} if admin_token else {})
        self._arguments = [*arguments, f"--host={self.host}"] if machine else arguments
        self._output = self.data_dir / "up.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self.api.close()
        print(self.output)

    def start(self):
        flags = {"data-dir": self.data_dir, "port": self.port, "inference-port": self.inference_port}
        flags |= {"grpc-port": self.grpc_port, "notebook-port": self.notebook_port}
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [
                    *self._prefix,
                    *command(),
                    "up",
                    *(f"--{name}={value}" for name, value in flags.items()),
                    *self._arguments,
                ],
                env=clean_environment(**self._variables),
                cwd=self.data_dir,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, what="`up` to be ready")
            assert self.process.poll() is None, self.output
        except BaseException:
            self.process.kill()
            raise

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    @property
    def output(self):
        return self._output.read_text()

    @property
    def setup_link(self):
        found = re.search(r"http://\S+/setup#token=\S+", self.output)
        return found and found[0]

    def processes(self, module=""):
        """Its live descendants, oldest first, whose entry point's name holds `module`."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            try:
                if is_alive(process) and module in " ".join(process.cmdline()[1:]):
                    found.append(process)
            except psutil.NoSuchProcess:
                continue
        return sorted(found, key=psutil.Process.create_time)

    def cli(self, *arguments):
        variables = {"MODELYARD_URL": self.url, "MODELYARD_TOKEN": self.admin_token}
        return modelyard(*arguments, variables=variables, cwd=self.data_dir)

    def json(self, *arguments):
        result = self.cli(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def get(self, path, **query):
        return self._checked(self.api.get(path, params=query))

    def post(self, path, **body):
        return self._checked(self.api.post(path, json=body))

    @staticmethod
    def _checked(response):
        assert response.is_success, response.text
        return response.json()
