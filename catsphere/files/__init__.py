"""Reading tables from files, and writing files safely."""

from catsphere.files.reading import READING_OPTIONS, Cells, read_cells, read_table
from catsphere.files.writing import FilePath as FilePath
from catsphere.files.writing import check_destination as check_destination
from catsphere.files.writing import write_files as write_files

__all__ = ["READING_OPTIONS", "Cells", "read_cells", "read_table"]
