import hashlib
from io import BytesIO

import polars as pl
import pytest
from django.core.files.storage import default_storage

from modelyard.storage import files
from modelyard.storage.limits import used_by
from tests.support.databases import rewound

ORIGINAL = b"n\n1\n2\n"
COLUMNS = [{"name": "n", "type": "integer", "missing": 0, "distinct": 2, "notation": None, "spellings": None}]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_what_the_first_release_stored_is_counted_read_profiled_and_deleted(owner, project, stored_files):
    pl.DataFrame({"n": [1, 2]}).write_parquet(parquet := BytesIO())
    contents = {"original": ORIGINAL, "table": parquet.getvalue(), "bundle": b"weights"}
    keys = {
        name: default_storage.save(f"projects/{project.pk}/{name}", BytesIO(each)) for name, each in contents.items()
    }
    with rewound(("datasets", "0001_initial"), ("storage", "0001_files")) as apps:
        dataset = apps.get_model("datasets", "Dataset").objects.create(project_id=project.pk, name="old")
        dataset.latest = dataset.versions.create(
            **{"number": 1, "created_by_id": owner.user.pk, "filename": "old.csv", "size": len(ORIGINAL), "rows": 2},
            **{"original_key": keys["original"], "parquet_key": keys["table"], "columns": COLUMNS, "warnings": []},
            sha256=hashlib.sha256(ORIGINAL).hexdigest(),
        )
        dataset.save()

    path = f"/datasets/{dataset.pk}"
    assert used_by(project.team) == sum(map(len, contents.values()))
    assert owner.get(path)["latest"]["digest"] == hashlib.sha256(contents["table"]).hexdigest()
    assert owner.get(f"{path}/rows?sort=n&descending=true")["items"] == [{"n": 2}, {"n": 1}]
    assert owner.get(f"{path}/versions/1/profile")["columns"][0]["mean"] == 1.5
    assert owner.call("GET", f"{path}/versions/1/download").getvalue() == ORIGINAL
    assert owner.post(f"{path}/versions/1/reread")["version"] == 2
    assert owner.call("DELETE", path).status_code == 204
    assert [file.name for file in stored_files()] == ["bundle"]
    files.discard(keys["bundle"])
    assert stored_files() == []
