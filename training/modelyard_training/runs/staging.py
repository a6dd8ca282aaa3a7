"""What a run's process is given. Each stager copies its files into `inputs`, and notes them in the plan."""

from pathlib import Path

from modelyard.images import staging as images
from modelyard.storage import files
from modelyard_training.graph.cache.signature import digest_of
from modelyard_training.pipelines.datasets import describe
from modelyard_training.runner.protocol import Plan, StagedDataset
from modelyard_training.runs import progress, registering
from modelyard_training.runs.models import Run


def stage_datasets(run: Run, plan: Plan, inputs: Path) -> None:
    for version in run.datasets.select_related("dataset"):
        # The first release kept no digest, but a stored file's key stands for one content too.
        digest = digest_of([version.digest or version.parquet_key, version.columns, version.warnings])
        staged = StagedDataset(info=describe(version), warnings=version.warnings, digest=digest)
        if staged.holds_images:
            images.stage(version, staged.path(inputs))
        elif plan.leads:
            files.fetch(version.parquet_key, staged.path(inputs))
        plan.datasets.append(staged)


def stage_models(run: Run, plan: Plan, inputs: Path) -> None:
    plan.models = registering.stage_models(run, inputs)


def stage_signatures(run: Run, plan: Plan, inputs: Path) -> None:
    plan.previous = progress.previous_signatures(run)
