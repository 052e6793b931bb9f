"""Reading tables from files."""

from catsphere.files.reading import READING_OPTIONS, Cells, read_cells, read_table

__all__ = ["READING_OPTIONS", "Cells", "read_cells", "read_table"]
