"""What the components that write a table share. They leave a file, which the node delivers after the run."""

from modelyard.tables.wording import quote_all
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import TableSketch


def require_plain(table: TableSketch | None, columns: list[str] | None = None) -> None:
    if table and (blocks := [name for name in table.blocks if not columns or name in columns]):
        raise Fault(
            f"{quote_all(blocks)} cannot be written: each cell holds many numbers. Drop that with Select.", port="table"
        )
