"""Redis and PostgreSQL of the tests' own, on free loopback ports."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support.requirements import require_program
from tests.support.waiting import eventually, free_ports


class _Server:
    stop_signal = signal.SIGTERM

    def __enter__(self):
        (self.port,), self.password = free_ports(1), secrets.token_hex(8)
        # Not under pytest's folder, which an unprivileged user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="modelyard-server-"))
        self.options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        self.process = subprocess.Popen(self.command(), **self.options)
        eventually(lambda: self.process.poll() is not None or self.answers(), what=type(self).__name__)
        assert self.process.poll() is None

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(30)


class Redis(_Server):
    def __init__(self):
        self.program = require_program("redis-server")

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def command(self):
        settings = {"bind": "127.0.0.1", "port": self.port, "requirepass": self.password, "save": ""}
        return [self.program, *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Postgres(_Server):
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which does not wait for clients.

    def __init__(self):
        self.programs = Path(require_program("initdb")).resolve().parent

    @property
    def url(self):
        return f"postgresql://modelyard:{self.password}@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        flags = ["--username=modelyard", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        subprocess.run([self.programs / "initdb", "--no-sync", *flags, "data"], check=True, **self.options)

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
