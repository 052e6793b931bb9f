"""Whole jobs on a table, as the command line, the report and the upload lab do them."""

from catsphere.jobs.clusters import describe_clusters, name_clusters
from catsphere.jobs.steps import (
    KINDS,
    check_columns,
    drivers,
    held_out_scores,
    score_chances,
    split_target,
    to_directions,
)

__all__ = [
    "KINDS",
    "check_columns",
    "describe_clusters",
    "drivers",
    "held_out_scores",
    "name_clusters",
    "score_chances",
    "split_target",
    "to_directions",
]
