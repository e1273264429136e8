"""Users' tables: a file, a folder of files, or a data frame."""

from aetherjudge.io.tables.delimited import read_rows
from aetherjudge.io.tables.reader import read_table
from aetherjudge.io.tables.table import Table

__all__ = ["Table", "read_rows", "read_table"]
