"""Reading tables from files."""

from catsphere.files.reading import read_table

__all__ = ["read_table"]
