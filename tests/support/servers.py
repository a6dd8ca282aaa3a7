"""Redis, PostgreSQL, MariaDB and an S3 server of the tests' own, on free loopback ports."""

import json
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pymysql
import redis

from tests.support import databases
from tests.support.certificates import self_signed
from tests.support.requirements import require_program
from tests.support.waiting import eventually, free_ports


class _Server:
    stop_signal = signal.SIGTERM
    machine = None  # One of `hosts`, in place of loopback.

    @property
    def host(self):
        return self.machine.address if self.machine else "127.0.0.1"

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

    def certify(self):
        """Gives the files of a certificate for 127.0.0.1 and of its key."""
        self.certificate, key = self_signed()
        for name, text in [("certificate.pem", self.certificate), ("key.pem", key)]:
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o600)
            os.chown(self.folder / name, self.folder.stat().st_uid, -1)
        return self.folder / "certificate.pem", self.folder / "key.pem"

    def start(self):
        prefix, options = [], dict(self.options)
        if self.machine:
            # Only root may enter a namespace, so the user changes afterwards.
            prefix = [*self.machine.prefix, f"--setuid={options.pop('user')}", f"--setgid={options.pop('group')}"]
        self.process = subprocess.Popen([*prefix, *self.command()], **options)
        eventually(lambda: self.process.poll() is not None or self.answers(), what=type(self).__name__)
        assert self.process.poll() is None

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(30)


class Redis(_Server):
    def __init__(self, *, machine=None):
        self.program, self.machine = require_program("redis-server"), machine

    @property
    def url(self):
        return f"redis://:{self.password}@{self.host}:{self.port}/0"

    def command(self):
        settings = {"bind": self.host, "port": self.port, "requirepass": self.password, "save": ""}
        return [self.program, *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Postgres(_Server):
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which does not wait for clients.

    def __init__(self, *, tls=False, migrated=False, machine=None):
        self.tls, self.migrated, self.machine = tls, migrated, machine
        self.programs = Path(require_program("initdb")).resolve().parent

    def __enter__(self):
        super().__enter__()
        if self.migrated:
            databases.migrate_postgres(self)
        return self

    @property
    def url(self):
        return f"postgresql://modelyard:{self.password}@{self.host}:{self.port}/postgres"

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        flags = ["--username=modelyard", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        subprocess.run([self.programs / "initdb", "--no-sync", *flags, "data"], check=True, **self.options)
        with (self.folder / "data" / "pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet scram-sha-256\n")
        if self.tls:
            with (self.folder / "data" / "postgresql.conf").open("a") as settings:
                settings.write("ssl = on\nssl_cert_file = '{}'\nssl_key_file = '{}'\n".format(*self.certify()))

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-F", "-h", self.host, "-p", str(self.port), "-k", ""]

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class MariaDb(_Server):
    stop_signal = signal.SIGKILL  # Its files are thrown away, and an orderly shutdown takes seconds.

    def __init__(self):
        self.program, self.installer = require_program("mariadbd"), require_program("mariadb-install-db")

    def prepare(self):
        self.options["stderr"] = subprocess.DEVNULL
        self.flags = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M", "--debug-no-sync"]
        subprocess.run([self.installer, *self.flags, "--skip-test-db"], check=True, **self.options)
        (self.folder / "start.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON shop.* TO modelyard@'127.0.0.1' IDENTIFIED BY '{self.password}';\n"
        )
        (self.folder / "start.sql").chmod(0o644)
        certificate, key = self.certify()
        self.flags += [f"--ssl-cert={certificate}", f"--ssl-key={key}", f"--init-file={self.folder}/start.sql"]

    def command(self):
        listening = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        return [self.program, *self.flags, *listening, "--skip-name-resolve"]

    def connect(self):
        account = {"user": "modelyard", "password": self.password, "database": "shop"}
        return pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, ssl_disabled=True, **account)

    def answers(self):
        try:
            self.connect().close()
        except pymysql.OperationalError:
            return False
        return True


class Seaweed(_Server):
    """SeaweedFS, with the bucket `lake`."""

    stop_signal = signal.SIGKILL
    access_key = "modelyard"

    def __init__(self):
        self.program = require_program("weed")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def prepare(self):
        import boto3
        from botocore.config import Config

        # It may be installed where an unprivileged user cannot run it, and unlike the databases it accepts root.
        self.options = {name: self.options[name] for name in ("cwd", "stdin", "stdout")} | {
            "stderr": subprocess.DEVNULL
        }
        keys = [{"accessKey": self.access_key, "secretKey": self.password}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.client = boto3.Session(self.access_key, self.password, region_name="us-east-1").client(
            "s3", endpoint_url=self.url, config=Config(proxies={}, retries={"total_max_attempts": 1})
        )

    def command(self):
        names = [
            "master.port",
            "volume.port",
            "filer.port",
            *(f"{n}.port.grpc" for n in ("master", "volume", "filer", "s3")),
        ]
        flags = dict(zip(names, (port for port in free_ports(8) if port != self.port), strict=False))
        flags |= {"s3.port": self.port, "s3.port.iceberg": 0, "s3.config": "s3.json", "dir": self.folder}
        flags |= {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false"}
        flags |= {"master.volumeSizeLimitMB": 64, "master.raftHashicorp": "true", "master.electionTimeout": "500ms"}
        flags |= {"filer.localSocket": self.folder / "filer", "s3.localSocket": self.folder / "s3"}
        return [self.program, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]

    def answers(self):
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if not self.client.list_buckets().get("Buckets"):
                self.client.create_bucket(Bucket="lake")
            self.client.put_object(Bucket="lake", Key="ready.txt", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True
