"""Users' tables: CSV, TSV, JSONL, Parquet, or a data frame."""

from aetherjudge.io.tables.reader import read_rows, read_table
from aetherjudge.io.tables.table import Table

__all__ = ["Table", "read_rows", "read_table"]
