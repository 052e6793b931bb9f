"""Writing tables, reports and SQL."""

from catsphere.output.reports import labelled_bytes, report_html, section_html, write_report
from catsphere.output.sql import to_sql
from catsphere.output.tables import table_bytes, write_table

__all__ = [
    "labelled_bytes",
    "report_html",
    "section_html",
    "table_bytes",
    "to_sql",
    "write_report",
    "write_table",
]
