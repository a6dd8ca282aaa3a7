"""Importing images and arrays, and getting them back."""

import base64
import hashlib
import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from modelyard import media
from modelyard.client import image_uploads
from modelyard.datasets.models import DatasetVersion
from modelyard.images.staging import stage
from modelyard.media import pictures
from tests.support import uploads
from tests.support.images import encoded, npz, numbered, picture, png_claiming, write_folder, zipped


def sha(content):
    return hashlib.sha256(content).hexdigest()


def body(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def pixels(content):
    content = base64.b64decode(content.partition(",")[2]) if isinstance(content, str) else content
    return np.asarray(Image.open(io.BytesIO(content)))


def test_the_gallery_is_paged_and_filtered_and_brings_its_thumbnails(owner, add, pets):
    version = add(pets | {"dog/broken.png": b"no"})
    page = owner.get(f"{version}/images?limit=2&offset=1")
    assert [(item["position"], item["path"], item["label"]) for item in page["items"]] == [
        (1, "cat/2.png", 0),
        (2, "dog/1.png", 1),
    ]
    assert [(each["name"], each["count"]) for each in page["classes"]] == [("cat", 2), ("dog", 1)]
    assert (page["count"], page["unlabelled"]) == (6, 3)
    for item in page["items"]:
        np.testing.assert_array_equal(pixels(item["thumbnail"]), pixels(pets[item["path"]]))

    def paths(query):
        return [item["path"] for item in owner.get(f"{version}/images?{query}")["items"]]

    assert paths("label=1") == ["dog/1.png"]
    assert paths("label=-1&search=W%202") == ["new 2.png"]
    assert paths("search=.*") == paths("split=test") == paths("offset=99") == paths("label=7") == []
    assert [file["path"] for file in owner.get(f"{version}/image-profile")["unreadable"]] == ["dog/broken.png"]
    assert "dog/broken.png" in owner.get(version)["warnings"][0]


def test_a_large_view_is_never_active_content(owner, add):
    polyglot = encoded(picture(), "GIF") + b"<html><script>alert(1)</script>"
    version = add({"a.html": polyglot, "b.tif": encoded(picture(), "TIFF")})
    gif, tiff = (owner.call("GET", f"{version}/images/{position}") for position in (0, 1))
    assert (gif["Content-Type"], gif["X-Content-Type-Options"]) == ("image/gif", "nosniff")
    assert (gif["Content-Disposition"], body(gif)) == ('attachment; filename="0.gif"', polyglot)
    assert tiff["Content-Type"] == "image/png"
    np.testing.assert_array_equal(pixels(body(tiff)), picture())
    assert owner.refusal("GET", f"{version}/images/2")[0] == owner.refusal("GET", f"{version}/images/-1")[0] == 404


def test_a_version_decodes_and_stores_only_what_changed(owner, add, pets, stored_digests, monkeypatch):
    first = add(pets)
    before, decoded, examine = stored_digests(), [], pictures.examine
    monkeypatch.setattr(
        pictures, "examine", lambda entry, **options: decoded.append(entry.name) or examine(entry, **options)
    )
    pets["dog/moved.png"], pets["dog/1.png"] = pets.pop("new 1.png"), encoded(picture(99))
    second = add(pets)
    assert decoded == ["dog/1.png"]
    # Besides the image: the index, the new thumbnail, and the list of thumbnails.
    assert sha(pets["dog/1.png"]) in stored_digests() - before
    assert len(stored_digests() - before) == 4
    for item in owner.get(f"{second}/images")["items"]:
        np.testing.assert_array_equal(pixels(item["thumbnail"]), pixels(pets[item["path"]]))
    assert owner.get(f"{first}/images")["classes"][1]["count"] == 1
    assert add(dict(reversed(pets.items())), if_changed=True) == second


def test_a_tar_may_name_only_the_files_that_the_latest_version_has(owner, project, node, add, pets, tmp_path):
    pets["notes.md"] = b"hello"
    first = add(pets)
    folder, digests = write_folder(tmp_path / "pets", pets), owner.get(f"{first}/digests")["digests"]
    packed = b"".join(image_uploads.payload_of(folder, None, lambda: digests, lambda *_: None).blocks())
    assert b"PNG" not in packed and b"hello" not in packed
    assert owner.get(add(packed, "pets.tar"))["digest"] == owner.get(first)["digest"]
    other = uploads.import_file(owner, project, node, packed, "pets.tar", name="other")
    assert "was not sent" in other["reason"]


@pytest.mark.parametrize(
    ("extra", "cause"),
    [({"../x.png": b""}, "outside its folder"), ({"x.png": png_claiming(10**5, 10**5)}, "megapixels")],
)
def test_a_refused_import_leaves_nothing(owner, project, node, pets, stored_digests, committing, extra, cause):
    task = uploads.import_file(owner, project, node, zipped(pets | extra), "pets.zip")
    assert (task["state"], cause in task["reason"]) == ("failed", True)
    with committing():
        owner.call("POST", f"/imports/{task['id']}/cancel")
        owner.call("DELETE", f"/uploads/{task['upload_id']}")
    assert (stored_digests(), owner.get(f"/projects/{project.pk}/datasets")["count"]) == (set(), 0)


def test_an_upload_is_outlined_before_it_is_read(owner, project, pets):
    upload = uploads.send(owner, project, zipped(pets | {"l.csv": b""}), "pets.zip")
    glance = owner.post(f"/uploads/{upload['id']}/preview")
    assert (glance["kind"], glance["other"]["images"], glance["other"]["tables"]) == ("images", 6, ["l.csv"])
    assert glance["other"]["classes"] == [{"name": "cat", "count": 2}, {"name": "dog", "count": 1}]


def test_the_zip_holds_every_file_and_reads_back_the_same(owner, add):
    files = numbered("猫.png", "=cmd.png", "b.png") | {"bad.png": b"no", "readme.md": b"hi"}
    table = "file,label,split\n猫.png,=SUM(A1),train\n=cmd.png,x,test\n".encode()
    first = add(files | {"labels.csv": table})
    content = body(owner.call("GET", f"{first}/zip"))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    assert "猫.png,'=SUM(A1),train" in found.pop("labels.csv").decode()
    assert found == files | {"labels.csv.original": table}
    assert owner.get(add(content, name="again"))["digest"] == owner.get(first)["digest"]


def test_a_version_is_staged_through_the_nodes_cache(add, pets, settings, project, tmp_path):
    add(pets)
    version = DatasetVersion.objects.get()
    stage(version, tmp_path / "first")
    for content in pets.values():
        next((settings.MEDIA_ROOT / "projects" / project.pk).glob(f"{sha(content)}*")).unlink()
    stage(version, tmp_path / "second")
    images, labels = media.ImageSet.open(tmp_path / "second").to_numpy(dtype="uint8")
    np.testing.assert_array_equal(images, [pixels(content) for content in pets.values()])
    assert labels.tolist() == [0, 0, 1, -1, -1, -1]


def test_only_a_versions_own_files_are_given_by_digest(owner, add, pets):
    add(numbered("a.png") | {"b.png": encoded(picture(50))}, name="other")
    version, (one, two) = add(pets), list(pets.values())[:2]
    assert body(owner.call("POST", f"{version}/files", {"digests": [sha(two), sha(one)]})) == two + one
    assert owner.refusal("POST", f"{version}/files", {"digests": [sha(encoded(picture(50)))]})[0] == 404


def test_arrays_show_as_images_or_as_shapes(owner, add, dataset):
    x = np.random.default_rng(0).integers(0, 256, (4, 9, 9), np.uint8)
    version = add(npz(x_test=x, y_test=[3, 3, 5, 5]), "set.npz")
    (item,) = owner.get(f"{version}/images?label=1&offset=1")["items"]
    assert (item["path"], item["split"]) == ("x_test/3", "test")
    np.testing.assert_array_equal(pixels(item["thumbnail"]), x[3])
    np.testing.assert_array_equal(pixels(body(owner.call("GET", f"{version}/images/2"))), x[2])

    version = add(npz(weights=np.zeros((7, 2), "f4")), "w.npz")
    assert (owner.get(version)["rows"], owner.get(f"{version}/images")["count"]) == (7, 0)
    assert [(a["shape"], a["dtype"]) for a in owner.get(f"{version}/manifest")["arrays"]] == [([7, 2], "float32")]
    assert owner.refusal("POST", f"{version.partition('/versions')[0]}/draft")[0] == 409
    assert "is a table" in owner.refusal("GET", f"/datasets/{dataset['id']}/versions/1/images")[1]
