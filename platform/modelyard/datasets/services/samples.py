"""The tables that ship with the site."""

import hashlib
from io import BytesIO

from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import Dataset
from modelyard.datasets.services import imports
from modelyard.projects.models import Project
from modelyard.tables import samples


def add_sample(project: Project, user: User, sample: str) -> Dataset:
    if sample not in samples.SAMPLES:
        raise Invalid(f'There is no sample "{sample}". The samples are: {", ".join(samples.SAMPLES)}.')
    content = samples.sample_csv(sample)
    named = Dataset.objects.filter(project=project, name=sample)
    if not named.exists():
        imports.from_file(project, user, f"{sample}.csv", BytesIO(content), sample)
    dataset = named.get()
    if dataset.latest.sha256 != hashlib.sha256(content).hexdigest():
        raise Conflict(f'This project already has a different dataset called "{sample}".')
    return dataset
