"""Plots of fitted models, and labs to experiment in."""

from catsphere.explore.flows import plot_hierarchy, plot_order, plot_trajectory
from catsphere.explore.maps import plot_map
from catsphere.explore.predictions import plot_explanation, plot_reliability
from catsphere.explore.spectra import measure_bounds, plot_bounds, plot_spectrum
from catsphere.explore.spheres import plot_clusters, plot_globe, plot_projection, plot_rose

__all__ = [
    "measure_bounds",
    "plot_bounds",
    "plot_clusters",
    "plot_explanation",
    "plot_globe",
    "plot_hierarchy",
    "plot_map",
    "plot_order",
    "plot_projection",
    "plot_reliability",
    "plot_rose",
    "plot_spectrum",
    "plot_trajectory",
]
