import gzip
import zlib

from tests.support import uploads

FOR_ANY_USER = {"GET /samples"}
FOR_PROCESSES = {"POST /attempt/import-progress"}
FOR_ITS_USER = {
    "GET /uploads/{upload_id}",
    "PUT /uploads/{upload_id}/chunks/{index}",
    "DELETE /uploads/{upload_id}",
    "POST /uploads/{upload_id}/preview",
    "POST /uploads/{upload_id}/import",
}

_TABLE = b"a\n1\n"


def prepare(world):
    owner, project, dataset = world.owner, world.project, world.fixture("dataset")
    packed = uploads.send(owner, project, gzip.compress(_TABLE))
    world.ids |= {
        "dataset_id": dataset["id"],
        "number": 1,
        "digest": dataset["latest"]["digest"],
        "upload_id": uploads.send(owner, project, _TABLE)["id"],
        "index": 0,
        "import_id": owner.post(f"/uploads/{packed['id']}/import")["id"],
    }
    world.bodies |= {
        "POST /projects/{project_id}/datasets/sample": {"sample": "iris"},
        "POST /projects/{project_id}/uploads": {"filename": "a.csv", "size": 4},
        "PUT /uploads/{upload_id}/chunks/{index}": _TABLE,
        "POST /uploads/{upload_id}/preview": {},
        "POST /datasets/{dataset_id}/versions/{number}/preview": {},
        "POST /datasets/{dataset_id}/versions/{number}/reread": {},
        "POST /attempt/import-progress": {"share": 0.5, "step": ""},
    }
    world.queries["PUT /uploads/{upload_id}/chunks/{index}"] = {"crc32": zlib.crc32(_TABLE)}
    world.senders["POST /projects/{project_id}/datasets"] = lambda caller, _: caller.upload(project, _TABLE)
