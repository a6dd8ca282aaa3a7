"""The site's half of importing images and arrays."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from modelyard import media
from modelyard.core.errors import Conflict
from modelyard.datasets.kinds import DatasetKind
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.reading.contract import TABLE_FILE, Reading
from modelyard.datasets.services.results import output
from modelyard.images import results
from modelyard.images.models import Draft, ImageVersion
from modelyard.images.stored import StoredImages
from modelyard.storage import files
from modelyard.storage.holds import batches


class Images(DatasetKind):
    noun = "images"
    # Each file is kept as it came. Keeping the archive too would store every version in full.
    keeps_original = False

    def stage(self, latest: DatasetVersion, inputs: Path) -> None:
        stored = StoredImages(latest)
        known = stored.index.join(stored.previews, on="sha256")
        known.write_parquet(inputs / results.PREVIOUS_IMAGES)
        for sha256, key in stored.keys(stored.contents.others["sha256"]).items():
            files.fetch(key, inputs / results.PREVIOUS_FILES / sha256)

    def collect(
        self, project_id: str, outputs: Path, reading: Reading, holder: str
    ) -> Callable[[DatasetVersion], None]:
        details = results.Details.model_validate_json(output(outputs, results.DETAILS).read_bytes())
        tables = [output(outputs, name) for name in (TABLE_FILE, results.OTHERS, results.PREVIEWS)]
        index, others, previews = (pl.read_parquet(path, glob=False) for path in tables)
        needed = {*media.Contents(details.manifest, index, others).needed(), *others["sha256"], *previews["pack"]}
        # In batches, so that no transaction keeps the site waiting.
        for batch in batches(sorted(needed)):
            found = files.find(project_id, batch)
            files.hold(project_id, holder, [file.key for file in found.values()])
            new = [sha256 for sha256 in batch if sha256 not in found]
            if not all((outputs / results.FILES / sha256).exists() for sha256 in new):
                raise Conflict("The version that this one builds on was deleted meanwhile. Upload the files again.")
            files.store_many(project_id, [output(outputs, f"{results.FILES}/{name}") for name in new], holder=holder)
        others_key, previews_key = (file.key for file in files.store_many(project_id, tables[1:], holder=holder))

        def attach(version: DatasetVersion) -> None:
            shared = f"images:{version.pk}"
            files.transfer(project_id, version.holder, shared)
            ImageVersion.objects.create(
                version=version,
                others_key=others_key,
                previews_key=previews_key,
                holder=shared,
                **details.model_dump(mode="json"),
            )

        return attach

    def release(self, version: DatasetVersion) -> None:
        if Draft.objects.filter(base=version, revision__gt=0).exists():
            raise Conflict(f"{version} has labels that are not published. Publish or discard the draft first.")
        mine = ImageVersion.objects.filter(version=version)
        holder = mine.values_list("holder", flat=True).get()
        mine.delete()
        if not ImageVersion.objects.filter(holder=holder).exists():
            files.release(holder)


class Arrays(Images):
    noun = "arrays"
