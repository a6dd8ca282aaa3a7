"""A folder's files, through the API and a node's real relay."""

import io
import os
import socket
import threading
import zipfile
from urllib.parse import urlencode

import pytest

from modelyard.cluster.services import nodes
from modelyard.volumes import answering, tree, wire


@pytest.fixture
def holder(machine):
    return machine("a")


@pytest.fixture
def folder(use, holder, shared):
    return use(holder, shared)


@pytest.fixture
def get(owner, project):
    return lambda route, **query: owner.call("GET", f"/projects/{project.pk}/shared/{route}?{urlencode(query)}")


def paths(response):
    return [item["path"] for item in response.json()["items"]]


def test_a_folder_is_listed_in_pages_and_searched_to_the_bottom(folder, holder, get):
    for name in ("b.txt", "A.txt", "zoo/Notes b.md", "zoo/deep/数据.csv", ".git/b"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("12345")
    os.utime(folder / "b.txt", (0, 2**40))
    holder.tend()
    top = get("files").json()
    assert [(each["name"], each["type"], each["size"]) for each in top["items"]] == [
        ("zoo", "folder", None),
        ("A.txt", "file", 5),
        ("b.txt", "file", 5),
    ]
    assert (top["folder"]["node"], top["folder"]["size"], top["count"]) == ("a", 25, 3)
    assert paths(get("files", hidden=True, limit=2, offset=1)) == ["zoo", "A.txt"]
    assert paths(get("files", search="B")) == ["b.txt", "zoo/Notes b.md"]
    assert paths(get("files", path="/zoo//deep/")) == ["zoo/deep/数据.csv"]
    assert get("files", path="zoo/Notes b.md").json()["entry"]["type"] == "file"
    assert get("file/view", path="zoo/Notes b.md").json()["pieces"][0]["content"] == "<p>12345</p>\n"


@pytest.mark.parametrize("limit", ["MOST_EXAMINED", "MOST_CHARACTERS"])
def test_a_search_that_is_cut_short_says_so(folder, get, monkeypatch, limit):
    monkeypatch.setattr(tree, limit, 2)
    for name in "abc":
        (folder / name).touch()
    found = get("files").json()
    assert (found["count"], found["partial"]) == (2, True)


def test_a_zip_of_too_many_names_is_refused_before_it_starts(folder, get, monkeypatch):
    monkeypatch.setattr(tree, "MOST_PACKED", 2)
    (folder / "sub").mkdir()
    for name in "ab":
        (folder / "sub" / name).touch()
    refused = get("files/download")
    assert (refused.status_code, "over 2 names" in refused.json()["detail"]) == (422, True)
    with zipfile.ZipFile(io.BytesIO(get("files/download", path="sub").getvalue())) as archive:
        assert sorted(archive.namelist()) == ["a", "b"]


def test_a_node_sends_only_so_many_files_at_once(folder, get, monkeypatch):
    monkeypatch.setitem(answering._turns, "read", threading.BoundedSemaphore(1))
    with (folder / "big").open("wb") as file:
        file.truncate(2**30)
        sending = get("file", path="big")
        with monkeypatch.context() as impatient:
            impatient.setattr(answering, "_TURN_PATIENCE", 0)
            refused = get("file", path="big")
        assert (refused.status_code, "is busy" in refused.json()["detail"], paths(get("files"))) == (503, True, ["big"])
        file.truncate(0)
    with pytest.raises(ConnectionError):
        sending.getvalue()
    assert get("file", path="big").getvalue() == b""


def test_files_and_zips_arrive_whole_and_never_as_a_page(folder, get):
    content = os.urandom(2 * tree.BLOCK + 7)
    (folder / "sub" / "empty").mkdir(parents=True)
    (folder / "sub" / 'say "hi".html').write_bytes(content)
    (folder / os.fsdecode(b"caf\xe9")).write_text("latin")
    sent = get("file", path='sub/say "hi".html')
    assert (sent.getvalue(), sent["Content-Length"]) == (content, str(len(content)))
    assert (sent["Content-Type"], sent["Content-Disposition"]) == (
        "application/octet-stream",
        'attachment; filename="say _hi_.html"',
    )
    assert get("file", path=paths(get("files"))[1]).getvalue() == b"latin"
    with zipfile.ZipFile(io.BytesIO(get("files/download", path="sub").getvalue())) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {"empty/": b"", 'say "hi".html': content}


def test_no_link_is_followed_and_no_pipe_is_opened(folder, get, tmp_path):
    (tmp_path / "secret").write_text("the key")
    (folder / "file").symlink_to(tmp_path / "secret")
    (folder / "folder").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    assert [(each["type"], each["target"]) for each in get("files").json()["items"]] == [
        ("link", str(tmp_path / "secret")),
        ("link", str(tmp_path)),
        ("other", None),
    ]
    refusals = {
        "file": 422,
        "folder/secret": 404,
        "pipe": 422,
        "pipe/x": 404,
        "../../../../secret": 422,
        "x" * 300: 404,
    }
    for route in ("file", "file/view", "files/download"):
        assert {path: get(route, path=path).status_code for path in refusals} == refusals
    assert get("file", path=str(tmp_path / "secret")).status_code == 404
    assert paths(get("files", path="folder")) == paths(get("files", search="secret")) == []
    with zipfile.ZipFile(io.BytesIO(get("files/download").getvalue())) as archive:
        [note] = archive.namelist()
        assert sorted(archive.read(note).decode().splitlines()[2:]) == ["file", "folder", "pipe"]


def test_a_file_that_shrinks_as_it_is_sent_breaks_the_download(folder, get):
    with (folder / "big").open("wb") as file:
        file.truncate(2**30)
        sent = get("file", path="big")
        file.truncate(0)
    with pytest.raises(ConnectionError):
        sent.getvalue()


def test_an_unused_folder_is_empty_and_an_offline_node_is_named(get, use, machine, shared):
    assert (get("files").json()["count"], get("file", path="x").status_code) == (0, 404)
    use(holder := machine("a"), shared)
    nodes.leave(holder.node)
    assert (get("files").status_code, get("files").json()["detail"]) == (
        503,
        'These files are on the node "a", which is offline.',
    )


def test_the_relay_wants_the_ticket_and_a_signature_that_cannot_be_used_twice(folder, holder, shared):
    question = (
        wire.Question(action="list", volume_id=shared.pk, on_site_volume=False, path="").model_dump_json().encode()
    )
    challenges = []

    def ask(ticket):
        with socket.create_connection(holder.address.split(":")) as peer:
            peer.sendall(f"{wire.SERVICE} {ticket}\n".encode())
            wire.exactly(peer, 3)
            challenges.append(wire.receive(peer))
            wire.send(peer, question)
            wire.send(peer, wire.signature(challenges[0], question).encode())
            return wire.receive(peer)

    assert b'"entry"' in ask(wire.ticket(holder.node.pk))
    for ticket in (wire.ticket(holder.node.pk), wire.ticket("another")):
        with pytest.raises(ConnectionError):
            ask(ticket)
    assert len(challenges) == 2
