from tests.support import uploads
from tests.support.images import numbered, zipped

_VERSION = "/datasets/{dataset_id}/versions/{number}"

FOR_VIEWERS = {f"POST {_VERSION}/files"}


def prepare(world):
    content = zipped(numbered("a/1.png", "b/1.png"))
    dataset_id = uploads.import_file(world.owner, world.project, world.fixture("node"), content, "i.zip")["dataset_id"]
    draft = world.owner.post(f"/datasets/{dataset_id}/draft")
    world.ids |= {"draft_id": draft["id"], "class_id": 0, "position": 0}
    routes = [f"GET {_VERSION}/{end}" for end in ("images", "images/{position}", "image-profile", "manifest", "zip")]
    for route in [*routes, *FOR_VIEWERS, f"GET {_VERSION}/digests"]:
        world.ids_for[route] = {"dataset_id": dataset_id}
    world.bodies |= {
        f"POST {_VERSION}/files": {"digests": []},
        "POST /drafts/{draft_id}/labels": {"label": 0, "positions": [1], "seen": 0},
        "POST /drafts/{draft_id}/publish": {"seen": 0},
    }
    world.queries["DELETE /drafts/{draft_id}"] = {"seen": 0}
