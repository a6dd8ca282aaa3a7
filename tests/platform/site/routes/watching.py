from django.utils import timezone

FOR_PROCESSES = {"POST /gateway/measurements"}
FOR_MEMBERS = {f"GET /endpoints/{{endpoint_id}}/captures{rest}" for rest in ("", ".jsonl", "/{capture_id}")}


def prepare(world):
    from modelyard_serving.watching.models import Capture, Watch

    endpoint_id = world.ids["endpoint_id"]
    sizes = dict.fromkeys(["version", "seconds", "request_size", "reply_size", "stored_bytes"], 1)
    capture = Capture.objects.create(endpoint_id=endpoint_id, at=timezone.now(), status=200, **sizes)
    histogram = {"trait": {"role": "input", "name": "x", "measure": "number"}, "counts": [0, 1]}
    Watch.objects.create(endpoint_id=endpoint_id, version=1, profile={"histograms": [histogram]})
    world.ids["capture_id"] = capture.pk
    world.bodies["PUT /endpoints/{endpoint_id}/drift/warnings"] = {"key": "input:x", "warns": False}
    world.bodies["POST /endpoints/{endpoint_id}/drift/baseline"] = {}
