"""Whole jobs on a table, as the command line, the report and the upload lab do them."""

from catsphere.classifier.explain import drivers, effects
from catsphere.jobs.clustering import cluster, recut
from catsphere.jobs.directions import KINDS, describe_clusters, to_directions
from catsphere.jobs.models import (
    apply_model,
    classify,
    describe_model,
    evaluate,
    split_target,
)
from catsphere.jobs.results import Result, Section
from catsphere.jobs.scorecard import reason_codes, scorecard
from catsphere.jobs.segmenting import segment
from catsphere.jobs.selection import check_columns
from catsphere.jobs.validation import (
    held_out_predictions,
    held_out_scores,
    score_chances,
)
from catsphere.sphere.texts import name_clusters

__all__ = [
    "KINDS",
    "Result",
    "Section",
    "apply_model",
    "check_columns",
    "classify",
    "cluster",
    "describe_clusters",
    "describe_model",
    "drivers",
    "effects",
    "evaluate",
    "held_out_predictions",
    "held_out_scores",
    "name_clusters",
    "reason_codes",
    "recut",
    "score_chances",
    "scorecard",
    "segment",
    "split_target",
    "to_directions",
]
