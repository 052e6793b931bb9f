"""Directions on the sphere: conversions, Kuramoto dynamics, clustering and its baselines."""

from catsphere.sphere.baselines import SphericalKMeans, VonMisesFisherMixture
from catsphere.sphere.clustering import KuramotoClustering
from catsphere.sphere.directions import (
    from_angles,
    from_bearings,
    from_latlon,
    has_bearing,
    to_angles,
    to_bearings,
    to_latlon,
)
from catsphere.sphere.dynamics import Trajectory, simulate
from catsphere.sphere.measures import clustering_scores
from catsphere.sphere.segments import TableSphere, describe_segments, from_table

__all__ = [
    "KuramotoClustering",
    "SphericalKMeans",
    "TableSphere",
    "Trajectory",
    "VonMisesFisherMixture",
    "clustering_scores",
    "describe_segments",
    "from_angles",
    "from_bearings",
    "from_latlon",
    "from_table",
    "has_bearing",
    "simulate",
    "to_angles",
    "to_bearings",
    "to_latlon",
]
