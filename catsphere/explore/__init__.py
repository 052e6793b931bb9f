"""Plots of fitted models, and labs to experiment in."""

from catsphere.explore.flows import plot_hierarchy, plot_order, plot_trajectory
from catsphere.explore.maps import plot_map
from catsphere.explore.predictions import plot_explanation, plot_reliability
from catsphere.explore.spectra import measure_bounds, plot_bounds, plot_spectrum
from catsphere.explore.spheres import plot_clusters, plot_globe, plot_projection, plot_rose
from catsphere.explore.operators import operator_lab
from catsphere.explore.panels import Lab
from catsphere.explore.server import labs, serve
from catsphere.explore.stability import stability_lab
from catsphere.explore.synchronization import synchronization_lab
from catsphere.explore.yours import your_data

__all__ = [
    "Lab",
    "labs",
    "measure_bounds",
    "operator_lab",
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
    "serve",
    "stability_lab",
    "synchronization_lab",
    "your_data",
]
