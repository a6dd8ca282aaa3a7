import json
import re

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.servers import Postgres
from tests.support.site import modelyard


@pytest.mark.slow
def test_a_table_is_imported_and_written_back(tab, project, site, api):
    page = tab.page
    with Postgres() as server, psycopg.connect(server.url, autocommit=True) as database:
        database.execute("""CREATE TABLE orders AS SELECT n AS id, lpad(n::text, 5, '0') AS zip, n * 1.25 AS total,
            nullif('<b>note</b>', CASE WHEN n % 2 = 0 THEN '<b>note</b>' END) AS note FROM generate_series(1, 250) n""")
        database.execute("CREATE VIEW large_orders AS SELECT * FROM orders WHERE total > 100; ANALYZE")
        page.goto(f"{project.path}/connections")
        tab.photograph("connections-empty")
        tab.field("A host to allow").fill(f"127.0.0.1:{server.port}")
        tab.button("Allow").click()
        expect(tab.section("Allowed hosts")).to_contain_text(f"127.0.0.1:{server.port}")

        tab.button("New connection").click()
        fields = {"Name": "shop", "Host": "127.0.0.1", "Port": server.port, "Database": "postgres"}
        for label, text in (fields | {"Username": "modelyard", "Password": "wrong"}).items():
            tab.field(label).fill(str(text))
        tab.button("Test").click()
        expect(tab.dialog).to_contain_text("password authentication failed")
        tab.field("Password").fill(server.password)
        tab.field("Allow writing to it").check()
        tab.button("Test").click()
        expect(tab.dialog).to_contain_text("Connected: PostgreSQL")
        tab.photograph("connection-new")
        tab.button("Save").click()

        page.get_by_role("button", name="public.orders").click()
        expect(tab.section("Query").get_by_role("row").nth(1)).to_have_text("1000011.25<b>note</b>")
        address = page.url
        page.get_by_label("SQL").fill("SELECT id, zip FROM orders WHERE id <= 3")
        tab.button("Import as a dataset").click()
        tab.button("Import").click()
        page.wait_for_url(re.compile("/datasets/[^/]+$"))
        expect(page.get_by_role("cell", name="00003")).to_be_visible()

        page.goto(address)
        tab.button("Write a dataset").click()
        tab.choose("Dataset", "orders")
        tab.field("Table").fill("copies")
        tab.photograph("connection-write")
        tab.button("Append").click()
        expect(tab.section("Writes").locator("[data-state=succeeded]")).to_be_visible()
        page.get_by_role("button", name="public.orders").click()
        expect(tab.section("Query")).to_contain_text("The first 20 rows")
        tab.photograph("connection", "dark")

        token = api.headers["Authorization"].removeprefix("Bearer ")
        variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": token, "MODELYARD_PROJECT": project.id}

        def cli(*arguments, stdin=""):
            result = modelyard("connection", *arguments, "--json", variables=variables, stdin=stdin)
            assert result.returncode == 0, result.stderr
            return json.loads(result.stdout)

        flags = ["--host=127.0.0.1", f"--port={server.port}", "--database=postgres", "--username=modelyard"]
        cli("add", "second", "--kind=postgresql", "--writable", *flags, stdin=f"{server.password}\n")
        assert cli("import", "second", "--query=SELECT 3 AS id, 'x' AS zip", "--name=orders")["version"] == 2
        assert cli("write", "second", "orders", "copies", "--mode=upsert", "--key=id")["state"] == "succeeded"
        assert database.execute("SELECT * FROM copies ORDER BY id").fetchall() == [(1, "00001"), (2, "00002"), (3, "x")]
