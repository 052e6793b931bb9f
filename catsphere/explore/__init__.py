"""Plots of fitted models, and labs to experiment in."""

from catsphere.explore.plots.bounds import measure_bounds, plot_bounds
from catsphere.explore.plots.clusters import plot_clusters, plot_coordinates, plot_projection
from catsphere.explore.plots.explanations import plot_effects, plot_explanation
from catsphere.explore.plots.flows import plot_hierarchy, plot_order, plot_trajectory
from catsphere.explore.plots.globes import plot_globe
from catsphere.explore.plots.maps import plot_map, plot_segments
from catsphere.explore.plots.reliability import plot_reliability
from catsphere.explore.plots.roses import plot_rose
from catsphere.explore.plots.spectra import plot_spectrum
from catsphere.explore.widgets.operator_lab import operator_lab
from catsphere.explore.widgets.panels import Lab
from catsphere.explore.widgets.server import labs, serve
from catsphere.explore.widgets.stability_lab import stability_lab
from catsphere.explore.widgets.synchronization_lab import synchronization_lab
from catsphere.explore.widgets.your_data import your_data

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
