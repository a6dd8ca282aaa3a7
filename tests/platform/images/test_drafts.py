"""Labelling in a draft, alone and together."""

import hashlib

import numpy as np
import pytest

from modelyard import media
from modelyard.datasets.models import DatasetVersion
from modelyard.images.staging import stage
from tests.support.images import encoded, npz, picture

CAT, DOG, NONE = 0, 1, -1


class Labeller:
    """Sees the draft only when it looks, as a page does."""

    def __init__(self, caller, version):
        self.caller, self.dataset = caller, version.partition("/versions")[0]
        draft = caller.post(f"{self.dataset}/draft")
        self.path, self.seen = f"/drafts/{draft['id']}", draft["revision"]

    def look(self):
        page = self.caller.get(f"{self.path}/images")
        self.seen = page["revision"]
        return names(page)

    def label(self, label, /, *positions, **matching):
        choice = {"positions": positions} if positions else {"matching": matching}
        done = self.caller.post(f"{self.path}/labels", label=label, seen=self.seen, **choice)
        return done["count"], done["skipped"]

    def undo(self):
        done = self.caller.post(f"{self.path}/undo")
        return done["count"], done["skipped"]

    def change(self, method, path, body=None):
        return self.caller.call(method, self.path + path, body)

    def publish(self):
        number = self.caller.post(f"{self.path}/publish", seen=self.seen)["number"]
        return f"{self.dataset}/versions/{number}"


def names(page):
    classes = {each["id"]: each["name"] for each in page["classes"]}
    return [classes.get(item["label"]) for item in page["items"]]


@pytest.fixture
def first(add, pets):
    return add(pets)


@pytest.fixture
def olive(owner, first):
    return Labeller(owner, first)


@pytest.fixture
def tom(teammate, first):
    return Labeller(teammate, first)


def test_a_published_draft_is_a_new_version_that_stores_no_image(owner, olive, first, stored_digests):
    before = stored_digests()
    bird = olive.change("POST", "/classes", {"name": "bird"}).json()["id"]
    assert olive.label(bird, 3, 3, 0) == (2, 0)
    assert olive.label(DOG, label=NONE, search="2") == (1, 0)
    olive.change("PATCH", f"/classes/{CAT}", {"name": "猫"})
    state = owner.get(f"{olive.dataset}/draft")["draft"]
    assert (state["changed"], state["classes_changed"], state["editors"]) == (3, True, ["olive"])

    second = olive.publish()
    page = owner.get(f"{second}/images")
    assert names(page) == ["bird", "猫", "dog", "bird", "dog", None]
    assert [each["name"] for each in page["classes"]] == ["猫", "dog", "bird"]
    assert owner.get(f"{second}/image-profile")["unlabelled"] == 1
    assert names(owner.get(f"{first}/images")) == ["cat", "cat", "dog", None, None, None]
    assert len(stored_digests() - before) == 1
    assert owner.get(f"{olive.dataset}/draft") == {"draft": None}
    assert olive.change("POST", "/undo").status_code == 404


def test_undo_walks_back_through_ones_own_steps(olive):
    start = olive.look()
    olive.label(DOG, 0, 3)
    olive.label(CAT)
    assert (olive.undo(), olive.look()) == ((5, 0), ["dog", "cat", "dog", "dog", None, None])
    assert (olive.undo(), olive.look()) == ((2, 0), start)
    assert "nothing to undo" in olive.change("POST", "/undo").json()["detail"]
    assert "changes nothing" in olive.change("POST", "/publish", {"seen": olive.seen}).json()["detail"]


def test_two_people_never_overwrite_or_undo_what_they_have_not_seen(olive, tom):
    assert olive.path == tom.path
    olive.label(CAT, 3, 4)
    assert tom.label(DOG, 4, 5) == (1, 1)
    assert tom.look()[3:] == ["cat", "cat", "dog"]
    assert tom.label(DOG, 4) == (1, 0)
    assert olive.undo() == (1, 1)
    for method, path, body in (("POST", "/publish", {"seen": olive.seen}), ("DELETE", f"?seen={olive.seen}", None)):
        assert "tom has changed the draft" in olive.change(method, path, body).json()["detail"]
    assert olive.look()[3:] == [None, "dog", "dog"]
    assert olive.change("DELETE", f"?seen={olive.seen}").status_code == 204
    assert Labeller(tom.caller, olive.dataset).look()[3:] == [None] * 3


def test_classes_are_distinct_and_only_empty_ones_go(olive):
    assert olive.change("POST", "/classes", {"name": " cat "}).status_code == 409
    assert olive.change("PATCH", f"/classes/{DOG}", {"name": "cat"}).status_code == 409
    assert "still has images" in olive.change("DELETE", f"/classes/{DOG}").json()["detail"]
    olive.label(CAT, label=DOG)
    assert olive.change("DELETE", f"/classes/{DOG}").status_code == 204
    for body, status in (
        ({"label": DOG, "positions": [0]}, 409),
        ({"label": 0, "positions": [6]}, 422),
        ({"label": 0}, 422),
    ):
        assert olive.change("POST", "/labels", body | {"seen": 0}).status_code == status
    olive.undo()
    assert olive.look()[:3] == ["cat", "cat", None]
    assert [each["name"] for each in olive.caller.get(f"{olive.publish()}/images")["classes"]] == ["cat"]


def test_publishing_keeps_what_was_uploaded_since_the_draft_began(owner, olive, add, pets):
    olive.label(DOG, 3, 4, 5)
    olive.change("PATCH", f"/classes/{CAT}", {"name": "kitten"})
    pets["renamed.png"], pets["new 2.png"] = pets.pop("new 1.png"), encoded(picture(70))
    add(pets | {"cat/3.png": encoded(picture(71)), "fox/1.png": encoded(picture(72))})
    assert Labeller(owner, olive.dataset).path == olive.path
    third = olive.publish()
    page = owner.get(f"{third}/images")
    assert dict(zip((item["path"] for item in page["items"]), names(page), strict=True)) == {
        **dict.fromkeys(["cat/1.png", "cat/2.png", "cat/3.png"], "kitten"),
        **dict.fromkeys(["dog/1.png", "new 3.png", "renamed.png"], "dog"),
        **{"fox/1.png": "fox", "new 2.png": None},
    }
    assert "1 image that version 2 had dropped" in owner.get(third)["warnings"][0]


def test_images_stay_until_the_last_version_that_has_them_goes(owner, olive, first, pets, stored_digests, committing):
    olive.label(DOG, 3)
    assert "not published" in owner.refusal("DELETE", olive.dataset)[1]
    second = olive.publish()
    with committing():
        assert owner.call("DELETE", first).status_code == 204
    assert {hashlib.sha256(content).hexdigest() for content in pets.values()} < stored_digests()
    assert len(owner.get(f"{second}/images")["items"]) == 6
    Labeller(owner, second)
    with committing():
        assert owner.call("DELETE", olive.dataset).status_code == 204
    assert stored_digests() == set()


def test_relabelling_an_array_rewrites_its_array_of_labels(owner, add, tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (3, 8, 8), np.uint8)
    labeller = Labeller(owner, add(npz(x=x, y=[5, 7, 7]), "set.npz"))
    labeller.label(0, 2)
    labeller.label(NONE, 1)
    labeller.publish()
    stage(DatasetVersion.objects.get(number=2), tmp_path)
    images = media.ImageSet.open(tmp_path)
    assert (images.arrays()["y"].tolist(), images.labels().tolist()) == ([5, -1, 5], [0, -1, 0])
    np.testing.assert_array_equal(images.arrays()["x"], x)


def test_uploading_again_keeps_the_labels_that_the_upload_lacks(owner, olive, add, pets):
    olive.label(DOG, 0, 3, 4)
    olive.publish()
    pets["new 4.png"], pets["new 0.png"] = pets.pop("new 2.png"), encoded(picture(80))
    third = add(pets)
    assert names(owner.get(f"{third}/images")) == ["cat", "cat", "dog", None, "dog", None, "dog"]
    overruled, kept = owner.get(third)["warnings"]
    assert ("gave 1 image" in overruled, "kept for 2 images" in kept) == (True, True)
    assert owner.get(f"{add(pets, options={'keep_labels': False})}/images")["unlabelled"] == 4
