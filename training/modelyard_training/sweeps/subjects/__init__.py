"""What a sweep's trials run: a script, or a pipeline."""

from modelyard_training.jobs import services as jobs
from modelyard_training.sweeps.models import Sweep
from modelyard_training.sweeps.subjects.base import Subject
from modelyard_training.sweeps.subjects.canvas import Canvas
from modelyard_training.sweeps.subjects.script import Script

__all__ = ["Canvas", "Script", "Subject", "subject_of"]


def subject_of(sweep: Sweep) -> Subject:
    return (Script if sweep.kind == jobs.KIND else Canvas).restored(sweep.project, sweep.subject)
