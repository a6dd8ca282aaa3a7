"""Scaling and rollouts on a real site, while applications call."""

import hashlib
import io
import re
import sqlite3
import threading
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count

import httpx
import pytest

from modelyard.client import Client
from tests.support.price_lists import ITEMS, add_version, ask_price, price_list
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


class Shop:
    """An endpoint whose version N multiplies by N."""

    def __init__(self, site, client, folder, name):
        self.site, self.client, self.folder, self.name = site, client, folder, name
        self.versions = count(1)

    def add(self, **options):
        return add_version(self.client, self.name, self.folder, next(self.versions), **options)

    def deploy(self, **settings):
        key = self.client.endpoints.deploy(self.name, version=1, **settings).key
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx.Client(base_url=self.site.gateway_url, headers=headers, timeout=90, trust_env=False)
        self.client.endpoints.wait(self.name, timeout=90)

    def run(self, command, *arguments):
        return self.site.json("endpoint", command, self.name, *arguments)

    def ask(self, item):
        version, price = ask_price(self.http, self.name, item)
        assert price == item * version
        return version

    @property
    def now(self):
        return self.client.endpoints.describe(self.name)

    def said(self, kind):
        return [event.text for event in self.client.endpoints.events(self.name, kind=kind)]

    @contextmanager
    def callers(self, number, pause=0.0):
        """Each request has an item of its own, and must get its price. Gives a wait for a version's next answers."""
        done, items, answers = threading.Event(), count(), [Counter() for _ in range(number)]

        def call(mine):
            while not done.wait(pause):
                mine[self.ask(100 + next(items) % (ITEMS - 100))] += 1

        def hear_from(version):
            def heard():
                return sum(mine[version] for mine in answers)

            before = heard()
            eventually(lambda: any(caller.done() for caller in calling) or heard() >= before + 30)

        with ThreadPoolExecutor(number) as pool:
            calling = [pool.submit(call, mine) for mine in answers]
            try:
                yield hear_from
            finally:
                done.set()
                for caller in calling:
                    caller.result()


def swap_the_program(site, program):
    """Makes the newest version answer otherwise than it did when it was imported, as it might on another machine."""
    files, changed = site.data_dir / "files", io.BytesIO()
    with closing(sqlite3.connect(site.data_dir / "modelyard.sqlite3", timeout=60)) as database, database:
        id, key = database.execute(
            "SELECT id, bundle_key FROM registry_modelversion ORDER BY created_at DESC"
        ).fetchall()[0]
        with zipfile.ZipFile(files / key) as before, zipfile.ZipFile(changed, "w") as after:
            checksums = [hashlib.sha256(each).hexdigest().encode() for each in (before.read("model.onnx"), program)]
            for name in before.namelist():
                after.writestr(name, program if name == "model.onnx" else before.read(name).replace(*checksums))
        key = re.sub("[0-9a-f]{64}", hashlib.sha256(changed.getvalue()).hexdigest(), key)
        (files / key).write_bytes(changed.getvalue())
        database.execute("UPDATE registry_modelversion SET bundle_key = ? WHERE id = ?", (key, id))


@pytest.fixture
def shop(site, tmp_path, request):
    with Client(site.url, site.admin_token) as client:
        shop = Shop(site, client, tmp_path, request.node.name[5:25].strip("_"))
        yield shop
        shop.http.close()
        replicas = shop.now.replicas
        client.endpoints.delete(shop.name)
        eventually(lambda: all(site.get(f"/workloads/{each.id}")["state"] == "cancelled" for each in replicas))


def test_load_scales_an_endpoint_one_three_zero_and_a_request_wakes_it(shop):
    shop.add(effort=1_000_000)
    shop.deploy(max_replicas=3, target_concurrency=0.5, scale_down_seconds=600)
    assert shop.now.ready_replicas == 1
    with shop.callers(6) as hear_from:
        eventually(lambda: shop.now.ready_replicas == 3, what="three replicas")
        hear_from(1)
    shop.run("set", "--min-replicas", "0", "--sleep-after", "1s")
    eventually(lambda: (shop.now.state, shop.now.replicas) == ("asleep", []), what="it to sleep")
    assert shop.said("scaled")[0] == "Scaled from 3 to 0 replicas: no request came for 1 s."
    assert shop.ask(7) == 1
    assert "Scaled from 0 to 1 replica: it was needed again." in shop.said("scaled")


def test_no_request_is_lost_to_a_kill_a_rollout_or_a_rollback(shop, site):
    shop.add(), shop.add()
    others = set(site.processes("replica.process"))
    shop.deploy(min_replicas=2)
    eventually(lambda: shop.now.ready_replicas == 2)
    victim, _ = set(site.processes("replica.process")) - others
    with shop.callers(8, pause=0.02) as hear_from:
        hear_from(1)
        victim.kill()
        eventually(lambda: any(site.get(f"/workloads/{each.id}")["attempt"] == 2 for each in shop.now.replicas))
        eventually(lambda: shop.now.ready_replicas == 2, what="the replacement")
        assert shop.run("rollout", "--version", "2")["serving_version"] == 2
        assert {shop.ask(item) for item in range(10)} == {2}
        hear_from(2)
        assert shop.run("rollback", "--to", "1")["serving_version"] == 1
        assert {shop.ask(item) for item in range(10)} == {1}
        hear_from(1)
    assert shop.said("failed") == []


def test_a_failing_canary_rolls_itself_back_and_no_caller_notices(shop, site):
    shop.add(), shop.add(items=100)
    shop.deploy()
    assert shop.run("rollout", "--canary", "50")["candidate"] == {"version": 2, "trial": "canary", "percent": 50}
    eventually(lambda: shop.ask(5) == 2, what="the canary to answer for an item that it lists")
    for alias, version in {"production": 1, "next": 2}.items():
        site.json("model", "alias", shop.name, alias, "--version", str(version))
        path, asked = f"/v1/models/{shop.name}/labels/{alias}", {"instances": [[5]]}
        status = eventually(lambda path=path: shop.http.get(path).json().get("model_version_status"))
        assert [(one["version"], one["state"]) for one in status] == [(str(version), "AVAILABLE")]
        assert shop.http.get(f"{path}/metadata").json()["model_spec"]["version"] == str(version)
        assert shop.http.post(f"{path}:predict", json=asked).json() == {"predictions": [[5 * version]]}
    with shop.callers(2, pause=0.02):
        (why,) = eventually(lambda: shop.said("rolled_back"), what="the rollback")
    assert (why.startswith("Version 2 failed"), "out of data bounds" in why) == (True, True), why
    assert (shop.now.candidate, shop.now.serving_version) == (None, 1)

    shop.add()
    swap_the_program(site, price_list(99))
    refused = site.cli("endpoint", "rollout", shop.name, "--canary", "100")
    assert (refused.returncode, "does not reproduce its reference" in refused.stderr) == (1, True), refused.stderr
    assert shop.ask(5) == 1


def test_the_rate_of_a_key_is_limited_until_that_is_lifted(shop, site):
    shop.add()
    shop.deploy()
    made = site.json("endpoint", "key", "add", shop.name, "till", "--rate", "0.01")
    shop.http.headers["Authorization"] = f"Bearer {made['key']}"

    def status():
        return shop.http.post(f"/v1/models/{shop.name}:predict", json={"instances": [[1]]}).status_code

    assert (status(), eventually(lambda: status() == 429)) == (200, True)
    assert shop.client.endpoints.limit_key(shop.name, "till", None).rate_limit is None
    eventually(lambda: status() == 200)
    shop.client.endpoints.revoke_key(shop.name, "till")
    eventually(lambda: status() == 401)
