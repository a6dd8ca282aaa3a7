"""Every `modelyard connection` command and every method of the SDK's, against real servers."""

import json
import shlex
from contextlib import contextmanager

import polars as pl
import psycopg
import pytest
from typer.testing import CliRunner

from modelyard.client import Client, ModelyardError
from modelyard.client.cli import app
from tests.support.servers import Postgres, Seaweed

pytestmark = [pytest.mark.once, pytest.mark.slow]


@pytest.fixture
def project(site, request):
    return site.json("project", "create", request.node.name[:40])["id"]


@pytest.fixture
def cli(site, project):
    def cli(line, stdin=None):
        variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": site.admin_token, "MODELYARD_PROJECT": project}
        arguments = ["connection", *shlex.split(line)]
        result = CliRunner().invoke(app, arguments, stdin, variables | {"COLUMNS": "200"}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else " ".join(result.stdout.split())

    return cli


@pytest.fixture
def client(site, project, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELYARD_CACHE_DIR", str(tmp_path / "cache"))
    with Client(site.url, site.admin_token, project) as client:
        yield client


@contextmanager
def allowed(cli, server):
    host = f"127.0.0.1:{server.port}"
    assert host in cli(f"hosts --allow {host}")
    yield
    assert {"pattern": host} not in cli(f"hosts --disallow {host} --json")["hosts"]


def test_a_database(cli, client, tmp_path):
    with Postgres(tls=True) as server, psycopg.connect(server.url, autocommit=True) as database, allowed(cli, server):
        database.execute("CREATE TABLE orders AS SELECT 1 AS id, '02116' AS zip")
        (tmp_path / "ca.pem").write_text(server.certificate)
        flags = "--kind postgresql --host 127.0.0.1 --database postgres --username modelyard --tls verify"
        with pytest.raises(ModelyardError, match="port"):
            cli(f"add shop {flags} --port 0", "wrong\n")
        with pytest.raises(ModelyardError) as refusal:
            cli(f"add shop {flags}", "hunter2" * 1000)
        assert "secret" in str(refusal.value) and "hunter2" not in str(refusal.value)
        cli(f"add shop {flags} --port {server.port} --ca-certificate {tmp_path}/ca.pem", "wrong\n")
        with pytest.raises(ModelyardError, match="password authentication failed"):
            cli("test shop")
        assert client.connections.update("shop", secret=server.password, writable=True).writable
        with pytest.raises(ModelyardError, match="enter the password again"):
            client.connections.update("shop", tls="off")
        assert cli("test shop").endswith("with TLS")
        assert f"shop postgresql modelyard@127.0.0.1:{server.port}/postgres True" in cli("list")
        assert cli("browse shop --search ORD") == 'path type rows size "public"."orders" table'

        orders = client.connections.read("shop", "public.orders")
        assert (orders.name, orders.to_polars().rows()) == ("orders", [(1, "02116")])
        assert "version 1 rows 1" in cli("import shop public.orders --if-changed")
        assert client.connections.write("shop", "orders", "copies", mode="upsert", keys="id").state == "succeeded"
        assert "state succeeded" in cli("write shop orders orders --mode append --column zip --version 1")
        queued = cli("write shop orders copies --mode append --detach --json")
        with pytest.raises(ModelyardError, match=r"duplicate key.*Nothing was changed"):
            client.connections.wait(queued["id"])
        assert database.execute("TABLE copies").fetchall() == [(1, "02116")]
        assert database.execute("TABLE orders ORDER BY id").fetchall() == [(1, "02116"), (None, "02116")]
        assert cli("remove shop") == "removed shop"
        assert cli("list --json") == {"connections": []}


def test_a_bucket(cli, client):
    with Seaweed() as server, allowed(cli, server):
        server.client.put_object(Bucket="lake", Key="in/days.csv", Body=b"day,n\n03/04/2024,1\n")
        flags = f"--kind s3 --endpoint {server.url} --bucket lake --access-key {server.access_key} --writable"
        assert server.password not in cli(f"add lake {flags}", f"{server.password}\n")
        assert cli("test lake --json") == {"server": "Bucket lake, without TLS"}
        assert cli("browse lake in/ --json")["entries"] == [
            {"name": "days.csv", "path": "in/days.csv", "type": "file", "rows": None, "size": 19}
        ]
        task = cli("import lake in/days.csv --notation day=day_first --type n=text --detach --json")["import_id"]
        days = client.datasets.wait(task)
        assert days.head() == [{"day": "2024-04-03", "n": "1"}]
        assert client.connections.write("lake", days, "out/.csv", mode="replace").rows == 1
        written = server.client.get_object(Bucket="lake", Key="out/.csv")["Body"].read()
        assert pl.read_csv(written).rows() == [("2024-04-03", 1)]
