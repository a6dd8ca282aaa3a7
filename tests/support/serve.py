"""A real `modelyard serve`."""

import signal
import subprocess
import tempfile
from pathlib import Path

import httpx

from tests.support.site import clean_environment, command
from tests.support.waiting import eventually, free_ports


class Serve:
    key = "myk_for_tests"

    def __init__(self, bundle, name="model", *arguments):
        self.name, (port, grpc_port) = name, free_ports(2)
        self.address, self.grpc_address = f"127.0.0.1:{port}", f"127.0.0.1:{grpc_port}"
        self.headers = {"authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(base_url=f"http://{self.address}", headers=self.headers, timeout=60, trust_env=False)
        flags = [f"--name={name}", f"--port={port}", f"--grpc-port={grpc_port}", *arguments]
        self._command = [*command(), "serve", str(bundle), *flags]

    def __enter__(self):
        self._output = tempfile.NamedTemporaryFile("w+")
        self.process = subprocess.Popen(
            self._command,
            env=clean_environment(MODELYARD_SERVE_KEY=self.key),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
        )
        try:
            eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, what="`serve` to be ready")
            assert self.process.poll() is None, self.output
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            print(self.output)
            self._output.close()

    @property
    def output(self):
        return Path(self._output.name).read_text()
