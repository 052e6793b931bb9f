"""Plots of fitted models, and labs to experiment in."""

from catsphere.explore.maps import plot_map
from catsphere.explore.spheres import plot_clusters, plot_globe, plot_projection, plot_rose

__all__ = ["plot_clusters", "plot_globe", "plot_map", "plot_projection", "plot_rose"]
