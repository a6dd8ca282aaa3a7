import io

from PIL import Image

RUNS = "/projects/{project_id}/tracked-runs"
RUN = "/tracked-runs/{tracked_run_id}"


def prepare(world):
    from modelyard_training.tracking.services import artifacts, deleting, experiments, images, logging, runs

    experiment = experiments.named(world.project.pk, "shown")
    run = runs.create(experiment, world.owner.user)
    logging.log(run, points={"loss": ([0], [1.5], [0])}, histograms=[logging.Bins("weights/w", 0, [0, 1], [3])])
    artifacts.store(run, "notes.txt", io.BytesIO(b"notes"))
    Image.new("L", (2, 2)).save(picture := io.BytesIO(), "PNG")
    images.add(run, [images.Picture("digit", 0, picture.getvalue())])
    world.ids |= {"experiment_id": experiment.pk, "tracked_run_id": run.pk}
    world.queries |= {
        f"GET {RUNS}/curves": {"runs": run.pk, "names": "loss"},
        f"GET {RUNS}/images": {"runs": run.pk},
        f"GET {RUN}/history": {"name": "loss"},
        f"GET {RUN}/histogram": {"name": "weights/w"},
        f"GET {RUN}/image": {"name": "digit", "step": 0},
        f"GET {RUN}/artifact": {"path": "notes.txt"},
        f"GET {RUN}/artifact/preview": {"path": "notes.txt"},
    }

    deleting.trash_run(trashed := runs.create(experiment, world.owner.user))
    deleting.trash_experiment(unwanted := experiments.named(world.project.pk, "unwanted"))
    world.bodies |= {f"POST {RUNS}/delete": {"ids": [run.pk]}, f"POST {RUNS}/restore": {"ids": [trashed.pk]}}
    world.ids_for["POST /experiments/{experiment_id}/restore"] = {"experiment_id": unwanted.pk}
