"""What a sweep means to notices, retention and datasets."""

from datetime import timedelta

from django.utils import timezone

from modelyard.notices.models import Notice
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import retention, runs


def test_failed_trials_make_one_notice(start):
    sweep = start(trials=3, parallel=3)
    first, second, third = sweep.tick()
    sweep.fail(first, "ValueError: too steep")
    sweep.fail(second, "MemoryError")
    sweep.tick()
    assert not Notice.objects.exists()
    sweep.succeed(third, 1)
    sweep.tick()
    notice = Notice.objects.get()
    assert notice.title == "The sweep script.py sweep finished, and 2 trials failed"
    assert notice.text == "Trial 1: It exited with the code 1. ValueError: too steep"


def test_retention_spares_the_runs_of_a_sweep_until_it_has_ended(start, settings, project):
    settings.TRACKING_DAYS = 1
    other, sweep = runs.start(project.pk, project.owner), start(trials=2, parallel=1)

    def trashed():
        retention.sweep(timezone.now() + timedelta(days=2))
        return list(TrackedRun.objects.exclude(deleted_at=None))

    sweep.succeed(*sweep.tick(), 1)
    (last,) = sweep.tick()
    assert trashed() == [other]
    sweep.succeed(last, 1)
    sweep.tick()
    assert len(trashed()) == 4


def test_a_dataset_cannot_be_deleted_between_two_trials(start, owner, project, dataset):
    job = {"script": "pass", "memory_gb": 0, "datasets": [{"dataset": dataset["id"]}]}
    sweep = start(job=job, trials=2, parallel=1)
    sweep.succeed(*sweep.tick(), 1)
    assert 'sweep "script.py sweep"' in owner.refusal("DELETE", f"/datasets/{dataset['id']}")[1]
    sweep.run_all(lambda trial: sweep.succeed(trial, 1))
    assert owner.call("DELETE", f"/datasets/{dataset['id']}").status_code == 204
