FOR_ANY_USER = {"GET /schedule-times"}


def prepare(world):
    from modelyard_training.pipelines.models import Pipeline

    # Not the pipeline that another route deletes.
    pipeline = Pipeline.objects.create(project=world.project, name="scheduled", graph={})
    body = {"name": "nightly", "pipeline_id": pipeline.pk, "cron": "@daily", "overlap": "allow"}
    schedule = world.owner.post(f"/projects/{world.project.pk}/schedules", **body)["id"]
    paused = world.owner.post(f"/projects/{world.project.pk}/schedules", **body | {"name": "off", "paused": True})["id"]
    world.ids |= {"schedule_id": schedule, "firing_id": world.owner.post(f"/schedules/{schedule}/firings")["id"]}
    world.ids_for["POST /schedules/{schedule_id}/resume"] = {"schedule_id": paused}
    world.queries["GET /schedule-times"] = {"cron": "@daily"}
    world.bodies |= {
        "POST /projects/{project_id}/schedules": body | {"name": "another"},
        "POST /schedules/{schedule_id}/firings": {},
    }
