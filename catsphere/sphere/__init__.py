"""Directions on the sphere: conversions, Kuramoto dynamics, clustering and its baselines."""

from catsphere.sphere.baselines import SphericalKMeans, VonMisesFisherMixture, clustering_scores
from catsphere.sphere.clustering.estimator import KuramotoClustering
from catsphere.sphere.directions import (
    from_angles,
    from_bearings,
    from_latlon,
    has_bearing,
    to_angles,
    to_bearings,
    to_latlon,
)
from catsphere.kuramoto.dynamics import Trajectory, simulate
from catsphere.sphere.texts import embed_texts
from catsphere.segments.profiles import describe_segments
from catsphere.segments.estimator import TableSegments
from catsphere.segments.answers import TableSphere, from_table

__all__ = [
    "KuramotoClustering",
    "SphericalKMeans",
    "TableSegments",
    "TableSphere",
    "Trajectory",
    "VonMisesFisherMixture",
    "clustering_scores",
    "describe_segments",
    "embed_texts",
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
