"""Plots of fitted models, and labs to experiment in."""

from typing import TYPE_CHECKING, Any

from catsphere.explore.plots import *  # noqa: F403

if TYPE_CHECKING:
    from catsphere.explore.widgets import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The labs load on first use, so that a plot need not wait for ipywidgets."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from catsphere.explore import widgets

    return getattr(widgets, name)


# ruff: noqa: F405
__all__ = [
    "Lab",
    "labs",
    "measure_bounds",
    "operator_lab",
    "plot_bounds",
    "plot_clusters",
    "plot_coordinates",
    "plot_effects",
    "plot_explanation",
    "plot_globe",
    "plot_hierarchy",
    "plot_map",
    "plot_order",
    "plot_projection",
    "plot_reliability",
    "plot_rose",
    "plot_segments",
    "plot_spectrum",
    "plot_trajectory",
    "serve",
    "stability_lab",
    "synchronization_lab",
    "your_data",
]
