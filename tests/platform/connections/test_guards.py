"""What may be reached, and what becomes of secrets. Nothing here contacts a server."""

from ipaddress import ip_address
from pathlib import Path

import pytest

from modelyard.audit.models import Entry
from modelyard.connections.drivers.hosts import Allowlist, Failure
from modelyard.connections.models import Connection
from modelyard.connections.services import connections
from modelyard.connections.services.fetching import place_of
from modelyard.core.errors import Conflict
from modelyard.egress import parse_hosts

TARGET = {"kind": "postgresql", "host": "db.invalid", "database": "shop", "username": "ann"}
SECRET = "hunter2-密码"


@pytest.mark.parametrize(
    ("listed", "host", "address", "refusal"),
    [
        ("", "db.corp", "10.0.0.5", "not among"),
        ("db.corp", "db.corp", "10.0.0.5", None),
        ("db.corp:3306", "db.corp", "10.0.0.5", "not among"),
        ("*.corp:5432", "db.corp", "10.0.0.5", None),
        ("*.corp", "evilcorp", "10.0.0.5", "not among"),
        ("10.0.0.0/24", "db.corp", "10.0.0.5", None),
        ("10.0.0.0/24", "db.corp", "10.0.1.5", "not among"),
        ("*.corp", "db.corp", "127.0.0.1", "loopback"),
        ("*.corp", "db.corp", "::ffff:127.0.0.1", "loopback"),
        ("0.0.0.0/0", "db.corp", "169.254.0.9", "link-local"),
        ("0.0.0.0/0", "db.corp", "127.0.0.1", "loopback"),
        ("127.0.0.1:5432", "127.0.0.1", "127.0.0.1", None),
        ("localhost", "localhost", "::1", None),
    ],
)
def test_only_what_an_admin_meant_is_allowed(listed, host, address, refusal):
    allowlist = Allowlist(parse_hosts(listed), resolve=lambda host: [ip_address(address)])
    if refusal:
        with pytest.raises(Failure, match=refusal):
            allowlist.addresses(host, 5432)
    else:
        assert allowlist.addresses(host, 5432) == [ip_address(address)]


def test_an_admin_keeps_the_list_of_hosts(site_admin, owner):
    host = site_admin.post("/connection-hosts", pattern=" DB.corp:5432 ")
    assert owner.get("/connection-hosts") == [{"id": host["id"], "pattern": "db.corp:5432"}]
    for pattern in ("", "a b", "https://db.corp/x", "db.corp:99999"):
        assert site_admin.refusal("POST", "/connection-hosts", {"pattern": pattern})[0] == 422
    site_admin.call("DELETE", f"/connection-hosts/{host['id']}")
    assert owner.get("/connection-hosts") == []


@pytest.fixture
def saved(owner, project):
    return owner.post(f"/projects/{project.pk}/connections", name="shop", target=TARGET, secret=SECRET)


def stored_secret(id):
    connection = Connection.objects.get(pk=id)
    return connections.secret_for(connection, connection.target, None)


def test_a_secret_is_stored_encrypted_and_never_shown(saved, owner, project, settings):
    everything = [
        saved,
        owner.get(f"/connections/{saved['id']}"),
        *Connection.objects.values(),
        *Entry.objects.values(),
    ]
    assert "hunter2" not in str(everything)
    assert stored_secret(saved["id"]) == SECRET

    other = owner.post(f"/projects/{project.pk}/connections", name="other", target=TARGET)
    Connection.objects.filter(pk=other["id"]).update(secret=Connection.objects.get(pk=saved["id"]).secret)
    with pytest.raises(Conflict):
        stored_secret(other["id"])
    settings.SECRET_KEY = "another"
    assert "Enter it again" in owner.refusal("GET", f"/connections/{saved['id']}/entries")[1]


def test_a_stored_secret_is_not_sent_to_another_server(saved, teammate, project):
    path, moved = f"/connections/{saved['id']}", TARGET | {"host": "mine.invalid"}
    again = (422, "The server or the account has changed, so enter the password again.")
    assert teammate.refusal("PUT", path, {"name": "shop", "target": moved}) == again
    trial = {"target": TARGET | {"tls": "off"}, "connection_id": saved["id"]}
    assert teammate.refusal("POST", f"/projects/{project.pk}/connections/test", trial) == again
    assert teammate.call("PUT", path, {"name": "renamed", "target": TARGET}).status_code == 200
    assert stored_secret(saved["id"]) == SECRET


@pytest.mark.parametrize("host", ["/var/run/postgresql", "a,b", "@socket", "db.corp:5432", "", "a b=c"])
def test_a_host_is_only_a_host(owner, project, host):
    body = {"name": "n", "target": TARGET | {"host": host}}
    assert "name or address" in owner.refusal("POST", f"/projects/{project.pk}/connections", body)[1]


def test_a_write_is_checked_before_it_is_queued(saved, owner, dataset):
    path, body = f"/connections/{saved['id']}", {"dataset_id": dataset["id"], "destination": "t", "mode": "upsert"}
    assert "for reading only" in owner.refusal("POST", f"{path}/writes", body)[1]
    owner.call("PUT", path, {"name": "shop", "target": TARGET, "writable": True})
    assert "needs keys" in owner.refusal("POST", f"{path}/writes", body)[1]
    assert '"id" is not among' in owner.refusal("POST", f"{path}/writes", body | {"keys": ["id"]})[1]
    owner.post(f"{path}/writes", **body, keys=["species"])
    assert owner.refusal("DELETE", path)[0] == 409


def test_a_key_cannot_place_a_file_outside_its_folder():
    assert place_of("pets//etc/a.png", "pets/", Path("/in")) == Path("/in/etc/a.png")
    with pytest.raises(Failure, match="outside its folder"):
        place_of("pets/a/../../b.png", "pets/", Path("/in"))
