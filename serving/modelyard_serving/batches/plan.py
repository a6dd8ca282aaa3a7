"""What a batch prediction's process is given. Free of Django, since both sides use it."""

from pydantic import BaseModel

from modelyard.tables import Column

# In the workload's inputs. The source is a Parquet file, or a folder that `media.ImageSet` opens.
PLAN_FILE = "plan.json"
BUNDLE_FILE = "bundle.zip"
SOURCE = "source"

PROGRESS_ROUTE = "/api/v1/attempt/batch-progress"


class Plan(BaseModel):
    rows: int
    inputs: dict[str, list[str]]
    """The columns that feed each of the model's inputs."""
    keep: list[Column]
    most_columns: int

    @property
    def read(self) -> set[str]:
        return {name for names in self.inputs.values() for name in names}
