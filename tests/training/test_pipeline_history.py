from datetime import timedelta
from importlib import import_module

from django.apps import apps
from django.db.models import F

from modelyard_training.pipelines import history
from modelyard_training.pipelines.models import Revision


class Editor:
    """One tab, which knows the revision that it last saw."""

    def __init__(self, caller, pipeline, session):
        self.caller, self.session, self.path = caller, session, f"/pipelines/{pipeline['id']}"
        self.pipeline = caller.get(self.path)

    def save(self):
        body = {key: self.pipeline[key] for key in ("name", "graph", "revision")} | {"session": self.session}
        self.pipeline = self.caller.call("PUT", self.path, body).json()

    def set_seed(self, seed):
        split_of(self.pipeline)["params"]["seed"] = seed
        self.save()

    def revisions(self):
        return self.caller.get(f"{self.path}/revisions")["items"]

    def seeds(self):
        details = [self.caller.get(f"{self.path}/revisions/{entry['number']}") for entry in self.revisions()]
        return [split_of(detail)["params"].get("seed", 0) for detail in details]


def split_of(pipeline):
    return next(node for node in pipeline["graph"]["nodes"] if node["id"] == "split")


def test_close_saves_from_one_editor_share_a_revision_until_its_stretch_ends(owner, pipeline):
    editor = Editor(owner, pipeline, "tab")
    for seed in (1, 12, 123):
        editor.set_seed(seed)
    Revision.objects.update(started_at=F("started_at") - history.STRETCH - timedelta(seconds=1))
    editor.set_seed(4)
    assert editor.seeds() == [4, 123, 0]
    assert [entry["number"] for entry in editor.revisions()] == [5, 4, 1]


def test_a_save_never_replaces_what_another_tab_user_or_script_stored(owner, teammate, pipeline):
    savers = [(owner, "one"), (owner, "two"), (teammate, "two"), (owner, ""), (owner, "")]
    for seed, (caller, session) in enumerate(savers, 1):
        editor = Editor(caller, pipeline, session)
        editor.set_seed(seed)
    assert editor.seeds() == [5, 4, 3, 2, 1, 0]
    assert [entry["author"] for entry in editor.revisions()[:5]] == [who.user.username for who, _ in savers[::-1]]


def test_the_state_before_a_deletion_is_kept_and_each_revision_says_what_changed(owner, pipeline):
    editor = Editor(owner, pipeline, "tab")
    editor.pipeline["graph"]["nodes"].append({"id": "extra", "component": "split", "label": "Holdout"})
    editor.set_seed(1)
    editor.pipeline["graph"]["nodes"].pop()
    editor.pipeline["graph"]["edges"].pop()
    editor.pipeline["name"] = "Renamed"
    editor.save()

    second, first, start = (entry["changes"] for entry in editor.revisions())
    holdout, none = {"count": 1, "first": [{"component": "split", "label": "Holdout"}]}, {"count": 0, "first": []}
    split = {"count": 1, "first": [{"component": "split", "label": ""}]}
    assert start is None
    assert first == {"added": holdout, "removed": none, "edited": split, "other": []}
    assert second == {"added": none, "removed": holdout, "edited": none, "other": ["name", "wires"]}


def test_only_the_newest_revisions_are_kept(owner, pipeline, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 3)
    editor = Editor(owner, pipeline, "")
    for seed in range(1, 6):
        editor.set_seed(seed)
    assert editor.seeds() == [5, 4, 3]
    for number in (1, 10**30):
        status, detail = owner.refusal("GET", f"{editor.path}/revisions/{number}")
        assert (status, f"no revision {number}" in detail) == (404, True)


def test_restoring_adds_a_revision_and_is_refused_from_a_stale_tab(owner, pipeline):
    editor = Editor(owner, pipeline, "tab")
    editor.set_seed(7)
    restore = f"{editor.path}/revisions/1/restore"
    assert owner.refusal("POST", restore, {"revision": 1})[0] == 409
    assert editor.seeds() == [7, 0]

    editor.pipeline = owner.post(restore, revision=2)
    assert editor.pipeline["graph"] == owner.get(editor.path)["graph"] == pipeline["graph"]
    editor.set_seed(8)
    assert editor.seeds() == [8, 0, 7, 0]
    assert [entry["restored_from"] for entry in editor.revisions()] == [None, 1, None, None]


def test_a_pipeline_from_before_histories_can_go_back_to_how_it_was(owner, pipeline):
    Revision.objects.all().delete()
    import_module("modelyard_training.pipelines.migrations.0003_first_revisions").start_histories(apps, None)
    editor = Editor(owner, pipeline, "tab")
    editor.set_seed(7)
    assert editor.seeds() == [7, 0]


def test_a_duplicate_is_edited_apart_from_its_original(owner, pipeline):
    copy = owner.post(f"/pipelines/{pipeline['id']}/duplicate")
    assert (copy["name"], copy["graph"]) == (f"{pipeline['name']} (copy)", pipeline["graph"])
    editor = Editor(owner, copy, "tab")
    editor.set_seed(7)
    assert (editor.seeds(), Editor(owner, pipeline, "").seeds()) == ([7, 0], [0])
