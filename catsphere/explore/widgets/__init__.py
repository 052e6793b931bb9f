"""The labs, and their server."""

from catsphere.explore.widgets.operator_lab import operator_lab
from catsphere.explore.widgets.panels import Lab
from catsphere.explore.widgets.server import labs, serve
from catsphere.explore.widgets.stability_lab import stability_lab
from catsphere.explore.widgets.synchronization_lab import synchronization_lab
from catsphere.explore.widgets.your_data import your_data

__all__ = ["Lab", "labs", "operator_lab", "serve", "stability_lab", "synchronization_lab", "your_data"]
