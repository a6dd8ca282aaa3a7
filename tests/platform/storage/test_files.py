import hashlib
import os
from datetime import timedelta
from io import BytesIO

import pytest
from django.core.files.storage import default_storage

from modelyard.core.errors import Conflict
from modelyard.projects.services import create_project
from modelyard.storage import files, holds
from modelyard.storage.limits import StorageFull, used_by
from modelyard.storage.models import Hold, StoredFile
from modelyard.storage.responses import safe_name
from tests.support.attempts import at_once

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def on_disk(settings, project):
    return lambda: sorted(path.read_bytes() for path in (settings.MEDIA_ROOT / "projects" / project.pk).glob("*"))


def store(project, content, **options):
    return files.store(project.pk, BytesIO(content), **options)


def test_content_is_stored_once_in_a_project_and_until_its_last_hold_ends(owner, project, on_disk):
    key = store(project, b"same")
    assert store(project, b"same") == store(project, b"same", holder="a") == store(project, b"same", holder="a") == key
    assert store(create_project(owner.user, "Zoology"), b"same") != key
    assert used_by(project.team) == 8
    files.discard(key)
    files.release("a")
    assert on_disk() == [b"same"]
    files.discard(key)
    assert (on_disk(), used_by(project.team)) == ([], 4)
    with pytest.raises(Conflict, match="deleted meanwhile"):
        files.hold(project.pk, "late", [key])


def test_many_files_take_few_queries_and_only_new_content_is_written(
    project, tmp_path, on_disk, django_assert_max_num_queries
):
    contents = [b"%d" % (n % 1000) for n in range(1200)]
    paths = [tmp_path / str(n) for n in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    known = store(project, b"7", holder="first")
    with django_assert_max_num_queries(50):
        stored = files.store_many(project.pk, paths, holder="second")
    assert [each.sha256 for each in stored] == [hashlib.sha256(content).hexdigest() for content in contents]
    assert (stored[7].key, stored[1007].key, len(on_disk())) == (known, known, 1000)
    assert files.find(project.pk, [stored[3].sha256, "0" * 64]) == {stored[3].sha256: stored[3]}
    files.transfer(project.pk, "second", "first")
    files.release("first", [each.key for each in stored[1:1000]])
    assert on_disk() == [b"0"]


def test_storing_and_releasing_the_same_content_at_once_never_loses_it(project, on_disk):
    for turn in range(8):
        store(project, b"contested", holder="old")
        keys = at_once(
            lambda: files.release("old"), *(lambda h=h: store(project, b"contested", holder=h) for h in "ab")
        )
        with files.reading(keys[1]) as stored:
            assert (stored.read(), keys[2], on_disk()) == (b"contested", keys[1], [b"contested"]), turn
        at_once(lambda: files.release("a"), lambda: files.release("b"))
        assert on_disk() == []


def test_a_teams_projects_share_its_limit(owner, project, on_disk):
    project.team.storage_limit = 10
    project.team.save()
    other = create_project(owner.user, "Zoology")

    def attempt(where, content):
        try:
            return store(where, content) and content
        except StorageFull as refusal:
            return str(refusal)

    results = at_once(lambda: attempt(project, b"botany"), lambda: attempt(other, b"fauna!"))
    refusal = next(result for result in results if isinstance(result, str))
    assert refusal.startswith('This needs 6 bytes of storage, and the team "Default" uses 6 bytes of its 10 bytes.')
    store(project, b"a checkpoint", past_limit=True)
    assert store(project, b"a checkpoint")  # It takes no more room.
    assert used_by(project.team) == 18


def test_a_failed_write_leaves_nothing(project, tmp_path, on_disk, monkeypatch):
    store(project, b"0", holder="before")
    for n in range(3):
        (tmp_path / str(n)).write_bytes(b"%d" % n)
    save = default_storage.save

    def filling_up(key, content):
        if len(on_disk()) == 2:
            raise OSError("No space left on device")
        return save(key, content)

    monkeypatch.setattr(default_storage, "save", filling_up)
    with pytest.raises(OSError, match="No space"):
        files.store_many(project.pk, sorted(tmp_path.iterdir()), holder="after")
    assert (on_disk(), [hold.holder for hold in Hold.objects.all()]) == ([b"0"], ["before"])


def test_what_a_crash_left_is_swept_away_after_a_while(project, on_disk, monkeypatch):
    store(project, b"kept")
    store(project, b"scratch", holder=files.scratch())
    default_storage.save(key := f"projects/{project.pk}/half", BytesIO(b"half"))
    StoredFile.objects.create(project=project, key=key, size=9, state="writing")
    holds.sweep()
    assert len(on_disk()) == 3
    monkeypatch.setattr(holds, "ABANDONED_AFTER", timedelta(seconds=-2))
    holds.sweep()
    assert (on_disk(), used_by(project.team)) == ([b"kept"], 4)


def test_the_cache_is_bounded_drops_the_least_recent_and_ignores_what_a_workload_does(project, settings, tmp_path):
    settings.FILE_CACHE_DIR, settings.FILE_CACHE_BYTES = tmp_path / "cache", 4 * 4096
    contents = {name: name.encode() * 4096 for name in "abcde"} | {"large": os.urandom(20_000)}
    keys = {name: store(project, content) for name, content in contents.items()}

    def fetch(name):
        files.fetch(keys[name], copy := tmp_path / "inputs" / name)
        assert copy.read_bytes() == contents[name]
        copy.chmod(0o600)
        copy.write_bytes(b"poison")

    for name in ["a", "b", "c", "d", "a", "large", "e"]:
        fetch(name)
    assert {path.read_bytes()[:1] for path in settings.FILE_CACHE_DIR.iterdir()} == {b"a", b"c", b"d", b"e"}
    default_storage.delete(keys["a"])
    fetch("a")


def test_a_damaged_file_is_noticed_and_not_cached(project, settings, tmp_path):
    settings.FILE_CACHE_DIR = tmp_path / "cache"
    key = store(project, b"sound")
    (settings.MEDIA_ROOT / key).write_bytes(b"rotten")
    with pytest.raises(OSError, match="damaged"):
        files.fetch(key, tmp_path / "copy")
    assert list(settings.FILE_CACHE_DIR.iterdir()) == []


def test_a_download_cannot_be_named_into_another_folder_or_header():
    assert safe_name('../a\\b"\r\nX: \u202egpj.exe') == "_a_b___X_ _gpj.exe"
    assert (safe_name("销售.csv"), safe_name("..")) == ("销售.csv", "download")
