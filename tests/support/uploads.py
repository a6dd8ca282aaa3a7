"""Uploads and imports through the API, with this process standing in for the node."""

import tempfile
import zlib
from pathlib import Path

from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.datasets.reading import readers
from modelyard.datasets.reading.contract import JOB_FILE, RESULT_FILE, SOURCE, Job, Unreadable
from tests.support.attempts import start


def begin(caller, project, content, filename="table.csv", **fields):
    return caller.post(f"/projects/{project.pk}/uploads", filename=filename, size=len(content), **fields)


def put(caller, upload, content, index):
    data = content[index * upload["chunk_size"] :][: upload["chunk_size"]]
    return caller.call("PUT", f"/uploads/{upload['id']}/chunks/{index}?crc32={zlib.crc32(data)}", data)


def send(caller, project, content, filename="table.csv"):
    """Gives the upload, which has arrived in full."""
    upload = begin(caller, project, content, filename)
    for index in range(-(-len(content) // upload["chunk_size"])):
        assert put(caller, upload, content, index).status_code == 204
    return upload


def work(caller, task, node, at=lambda step: None):
    """Does a queued import's work, and gives the import as it then is. `at` is told before each step."""
    if task["state"] == "queued":
        attempt, _ = start(task["id"], node)
        workload = Workload.objects.get(pk=task["id"])
        kind = kind_of(workload)
        with tempfile.TemporaryDirectory() as folder:
            inputs, outputs = Path(folder, "inputs"), Path(folder, "outputs")
            inputs.mkdir()
            outputs.mkdir()
            try:
                at("stage")
                kind.stage(workload, inputs)
                reading = readers.read(
                    inputs / SOURCE, outputs, Job.model_validate_json((inputs / JOB_FILE).read_bytes())
                )
                (outputs / RESULT_FILE).write_text(reading.model_dump_json())
                at("collect")
                record = kind.collect(workload, outputs)
                attempts.finish(attempt.pk, Outcome.SUCCEEDED, "", record)
            except (Refusal, Unreadable) as error:
                attempts.finish(attempt.pk, Outcome.FAILED, str(error))
    return caller.get(f"/imports/{task['id']}")


def import_file(caller, project, node, content, filename="table.csv", **fields):
    upload = send(caller, project, content, filename)
    return work(caller, caller.post(f"/uploads/{upload['id']}/import", **fields), node)
