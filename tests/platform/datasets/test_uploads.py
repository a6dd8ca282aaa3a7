import gzip
import hashlib
import zlib
from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.datasets import upkeep
from modelyard.datasets.models import Upload
from modelyard.storage.limits import used_by
from tests.support import uploads
from tests.support.attempts import at_once

pytestmark = pytest.mark.usefixtures("small_chunks")

TABLE = b"n,square\n" + b"".join(b"%d,%d\n" % (n, n * n) for n in range(40))
CHUNKS = -(-len(TABLE) // 64)


def test_chunks_in_any_order_and_repeated_give_the_file(owner, project):
    upload = uploads.begin(owner, project, TABLE)
    for index in [2, 0, 2, *reversed(range(CHUNKS))]:
        assert uploads.put(owner, upload, TABLE, index).status_code == 204
    task = owner.post(f"/uploads/{upload['id']}/import")
    assert (task["state"], task["workload_id"], task["name"], task["version"]) == ("succeeded", None, "table", 1)
    version = f"/datasets/{task['dataset_id']}/versions/1"
    assert owner.get(version)["sha256"] == hashlib.sha256(TABLE).hexdigest()
    assert owner.call("GET", f"{version}/download").getvalue() == TABLE
    assert owner.get(f"/datasets/{task['dataset_id']}/rows?offset=39")["items"] == [{"n": 39, "square": 1521}]
    assert owner.get(f"/projects/{project.pk}/uploads")["count"] == 0
    assert owner.post(f"/uploads/{upload['id']}/import") == task


def test_the_same_fingerprint_resumes_and_says_what_has_arrived(owner, teammate, project):
    upload = uploads.begin(owner, project, TABLE, fingerprint="monday")
    uploads.put(owner, upload, TABLE, 1)
    again = uploads.begin(owner, project, TABLE, fingerprint="monday")
    assert (again["id"], again["received"]) == (upload["id"], 64)
    assert again["chunks"] == [{"index": 1, "crc32": zlib.crc32(TABLE[64:128])}]
    assert uploads.begin(owner, project, TABLE, fingerprint="tuesday")["id"] != upload["id"]
    assert uploads.begin(teammate, project, TABLE, fingerprint="monday")["id"] != upload["id"]


def test_a_damaged_short_or_stray_chunk_is_refused(owner, project, stored_files):
    path = f"/uploads/{uploads.begin(owner, project, TABLE)['id']}"
    good = zlib.crc32(TABLE[:64])
    assert "checksum" in owner.refusal("PUT", f"{path}/chunks/0?crc32={good}", b"x" * 64)[1]
    assert "64 bytes, and 10 arrived" in owner.refusal("PUT", f"{path}/chunks/0?crc32={good}", TABLE[:10])[1]
    assert "no chunk 99" in owner.refusal("PUT", f"{path}/chunks/99?crc32={good}", TABLE[:64])[1]
    assert owner.refusal("POST", f"{path}/import", {}) == (
        409,
        f"table.csv has not arrived in full: {CHUNKS} of its {CHUNKS} chunks are missing, from chunk 0.",
    )
    assert stored_files() == []


def test_a_chunk_that_is_sent_again_with_other_bytes_replaces_the_first(owner, project, stored_files, committing):
    upload = uploads.send(owner, project, b"a\n1\n")
    with committing():
        uploads.put(owner, upload, b"a\n2\n", 0)
    assert [path.read_bytes() for path in stored_files()] == [b"a\n2\n"]


@pytest.mark.django_db(transaction=True)
def test_chunks_may_arrive_at_the_same_time(owner, project, stored_files):
    upload = uploads.begin(owner, project, TABLE)
    sends = [lambda index=index: uploads.put(owner, upload, TABLE, index).status_code for index in [0, *range(CHUNKS)]]
    assert set(at_once(*sends)) == {204}
    assert (len(stored_files()), used_by(project.team)) == (CHUNKS, len(TABLE))


def test_text_is_previewed_from_its_first_chunk_and_a_packed_file_when_whole(owner, project, settings):
    upload = uploads.begin(owner, project, TABLE)
    assert owner.post(f"/uploads/{upload['id']}/preview")["kind"] is None
    uploads.put(owner, upload, TABLE, 0)
    table = owner.post(f"/uploads/{upload['id']}/preview")["table"]
    assert (table["complete"], table["rows"][3]) == (False, {"n": 3, "square": 9})

    packed = gzip.compress(TABLE)
    upload = uploads.begin(owner, project, packed, "table.csv.gz")
    uploads.put(owner, upload, packed, 0)
    assert owner.post(f"/uploads/{upload['id']}/preview")["kind"] is None
    upload = uploads.send(owner, project, packed, "table.csv.gz")
    assert len(owner.post(f"/uploads/{upload['id']}/preview")["table"]["rows"]) == 40
    settings.MAX_PREVIEW_BYTES = 100
    assert owner.post(f"/uploads/{upload['id']}/preview")["too_large"]


def test_an_upload_that_is_left_expires_with_its_chunks(owner, project, stored_files, committing):
    left, fresh = uploads.send(owner, project, TABLE), uploads.send(owner, project, TABLE[:64])
    Upload.objects.filter(pk=left["id"]).update(expires_at=timezone.now() - timedelta(seconds=1))
    with committing():
        upkeep.tidy()
    assert [each["id"] for each in owner.get(f"/projects/{project.pk}/uploads")["items"]] == [fresh["id"]]
    assert [path.read_bytes() for path in stored_files()] == [TABLE[:64]]


def test_a_file_past_a_limit_is_refused_before_it_is_sent(owner, project, settings):
    path = f"/projects/{project.pk}/uploads"
    assert settings.MAX_UPLOAD_BYTES >= 10 * 2**30
    status, detail = owner.refusal("POST", path, {"filename": "huge.csv", "size": 2**40})
    assert (status, "1 TB" in detail, "MODELYARD_MAX_UPLOAD_MB" in detail) == (413, True, True)
    project.team.storage_limit = 2**20
    project.team.save()
    status, detail = owner.refusal("POST", path, {"filename": "large.csv", "size": 3 * 2**20})
    assert (status, "needs 3 MB" in detail, "of its 1 MB" in detail) == (409, True, True)
    assert owner.get(path)["count"] == 0
