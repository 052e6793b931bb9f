"""Writing tables and reports."""

from catsphere.output.reports import labelled_bytes, report_html, section_html, write_report
from catsphere.output.tables import table_bytes, write_table

__all__ = [
    "labelled_bytes",
    "report_html",
    "section_html",
    "table_bytes",
    "write_report",
    "write_table",
]
