"""Tables of results as people save them: CSV, TSV, JSONL, Parquet, or a data frame."""

from aetherjudge.io.tables.formats import read_table
from aetherjudge.io.tables.table import Table

__all__ = ["Table", "read_table"]
