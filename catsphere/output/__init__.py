"""Writing tables and reports."""

from catsphere.output.tables import table_bytes, write_table

__all__ = ["table_bytes", "write_table"]
