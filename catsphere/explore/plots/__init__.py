"""Plots of fitted models."""

from catsphere.explore.plots.clusters import plot_clusters, plot_coordinates, plot_projection
from catsphere.explore.plots.diagnostics import (
    measure_bounds,
    plot_bounds,
    plot_reliability,
    plot_spectrum,
)
from catsphere.explore.plots.directions import plot_globe, plot_rose
from catsphere.explore.plots.explanations import plot_effects, plot_explanation
from catsphere.explore.plots.flows import plot_hierarchy, plot_order, plot_trajectory
from catsphere.explore.plots.maps import plot_map, plot_segments

__all__ = [
    "measure_bounds",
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
]
