"""Giving a stored table back as a file for a spreadsheet."""

from pathlib import Path
from typing import Literal

import polars as pl

from modelyard.tables.write import write_csv


def export(parquet_path: Path, destination: Path, format: Literal["csv", "xlsx"]) -> None:
    frame = pl.read_parquet(parquet_path)
    if format == "csv":
        destination.write_text(write_csv(frame), encoding="utf-8-sig")
    else:
        frame.write_excel(destination)
