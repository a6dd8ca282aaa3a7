"""A step after a batch prediction by a model of code: it writes the table afresh, and runs none of that code.

The web app opens a stored table with no sandbox, so it must be one that our own writer made.
"""

from contextlib import closing
from pathlib import Path

import polars as pl
from polars.exceptions import PanicException, PolarsError
from pydantic import ValidationError

from modelyard.datasets.reading.contract import RESULT_FILE, TABLE_FILE, Reading
from modelyard.tables import TableError
from modelyard.tables.stored import batch_rows
from modelyard.workspace import Workspace
from modelyard_serving.batches.plan import PLAN_FILE, Plan
from modelyard_serving.batches.result import Result, check_width, describe, names_of

_MOST_WARNINGS, _LONGEST_WARNING = 10, 2000


def main() -> None:
    workspace = Workspace.from_environment()
    inputs, table = workspace.inputs, workspace.outputs / TABLE_FILE
    plan = Plan.model_validate_json((inputs / PLAN_FILE).read_bytes())
    try:
        said = Reading.model_validate_json((inputs / RESULT_FILE).read_bytes()).warnings[:_MOST_WARNINGS]
        warnings = [warning[:_LONGEST_WARNING].replace("\0", "") for warning in said]
        reading = describe(_copy(inputs / TABLE_FILE, plan, table), plan, table, warnings)
    except (TableError, PolarsError, PanicException, ValidationError) as error:
        cause = str(error).partition("\n")[0]
        workspace.fail(f"The model's code has changed the table of predictions. {cause}")
    print("The table has been checked in a sandbox of its own.")
    (workspace.outputs / RESULT_FILE).write_text(reading.model_dump_json(), encoding="utf-8")


def _copy(source: Path, plan: Plan, destination: Path) -> Result:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    found, kept = scan.collect_schema(), [column.name for column in plan.keep]
    check_width(len(found) - len(kept), plan)
    if len(found) <= len(kept) or not all(map(_is_plain, found.dtypes())):
        raise TableError("Its columns are not those that were written.")
    if scan.select(pl.len()).collect().item() != plan.rows:
        raise TableError("It does not have a row for each of the dataset's.")
    schema = pl.Schema(zip(names_of(kept, found.names()[len(kept) :], []), found.dtypes(), strict=True))
    with closing(Result(destination, schema)) as result:
        for start in range(0, plan.rows, group := batch_rows(len(schema))):
            result.add(scan.slice(start, group).collect().get_columns())
    return result


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Datetime)
