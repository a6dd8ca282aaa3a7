"""The notebook that "Open in notebook" writes for a dataset."""

from modelyard.accounts.auth import UserRequest
from modelyard.core.drafts import Cell, Draft, code, inline, markdown
from modelyard.datasets.access import find_version
from modelyard.datasets.models import DatasetVersion

# About 400 MB as numbers, which the smallest notebook can hold.
_MOST_VALUES = 50_000_000

_CHARTS = """
types = "integer", "number", "boolean", "category"
charted = [column.name for column in dataset.columns if column.type in types][:12]
rows = math.ceil(len(charted) / 4)

figure = plt.figure(figsize=(12, 2.6 * rows), layout="constrained")
for place, name in enumerate(charted, 1):
    axes, values = figure.add_subplot(rows, 4, place), frame[name].drop_nulls()
    if values.dtype.is_numeric():
        axes.hist(values.filter(values.is_finite()).cast(float), bins=30)
    else:
        common = values.cast(str).alias("value").value_counts(sort=True).head(8).reverse()
        axes.barh(range(len(common)), common["count"], tick_label=common["value"].str.head(20))
    axes.set_title(name[:32])
plt.show()
"""
_PICTURES = """
figure = plt.figure(figsize=(12, 4), layout="constrained")
for place, row in enumerate(range(0, len(images), math.ceil(len(images) / 16)), 1):
    one = images.filter(pl.int_range(pl.len()) == row)
    axes = figure.add_subplot(2, 8, place)
    axes.imshow(one.to_numpy(128, channels=3, fit="pad")[0][0])
    axes.set_title((one.to_polars()["label"][0] or "")[:16])
    axes.axis("off")
plt.show()
"""


def of_dataset(request: UserRequest, dataset_id: str, number: int | None = None) -> Draft:
    version = find_version(request, dataset_id, number)
    dataset = version.dataset
    body = _table(version) if dataset.kind == "table" else _images() if version.summary.get("images") else _arrays()
    opening = [
        markdown(f"# {inline(dataset.name)}", f"Version {version.number} of the dataset. Shift+Enter runs a cell."),
        code(
            "import math\n\nimport matplotlib.pyplot as plt\nimport polars as pl\n\nimport modelyard",
            "",
            'plt.rcParams["text.parse_math"] = False  # A "$" in a label is a dollar.',
            "",
            "client = modelyard.Client()",
            f"dataset = client.datasets.get({dataset.name!r}, version={version.number})",
            "dataset",
        ),
    ]
    return Draft(dataset.project_id, dataset.name, opening + body)


def _table(version: DatasetVersion) -> list[Cell]:
    cells = [code("frame = dataset.to_polars()", "frame")]
    if version.rows > (most := _MOST_VALUES // max(len(version.columns), 1)):
        cells = [
            markdown(f"All {version.rows:,} rows may not fit in memory, so this reads the first {most:,} from a file."),
            code(
                'table = pl.scan_parquet(dataset.download("/tmp/table.parquet", "parquet"))',
                f"frame = table.head({most:_}).collect()",
                "frame",
            ),
        ]
    cells.append(code("frame.describe()"))
    if any(column["type"] in ("integer", "number", "boolean", "category") for column in version.columns):
        cells.append(code(_CHARTS))
    return [
        *cells,
        markdown(
            '`dataset.to_numpy(columns, target="…")` gives arrays, and `dataset.to_keel(…)` a pipeline for `keel.fit`. '
            '`client.datasets.upload(frame, "name")` stores a frame as a dataset, or as the next version of one.'
        ),
    ]


def _images() -> list[Cell]:
    return [
        code("index = dataset.to_polars()", 'index["label"].value_counts(sort=True)'),
        markdown("The next cell fetches the images, the first time that it runs."),
        code("images = dataset.images()", "", _PICTURES),
        markdown("`dataset.to_numpy(size)` gives images and labels, and `dataset.to_keel(size)` a pipeline of them."),
    ]


def _arrays() -> list[Cell]:
    return [code("arrays = dataset.to_numpy()", "{name: (array.dtype, array.shape) for name, array in arrays.items()}")]
