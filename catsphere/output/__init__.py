"""Writing tables and reports."""

from catsphere.output.tables import write_table

__all__ = ["write_table"]
