"""Classify categorical tables with density matrices, and cluster directions by synchronization."""

__version__ = "0.3.0"

from catsphere.classifier.stability.certificate import certify
from catsphere.classifier.estimators import DensityMatrixClassifier, DensityMatrixEmbedding
from catsphere.classifier.stability.regions import bootstrap_model
from catsphere.saving.format import load, save
from catsphere.sphere import KuramotoClustering, TableSegments
from catsphere.sphere.clustering.stability import cluster_stability

__all__ = [
    "DensityMatrixClassifier",
    "DensityMatrixEmbedding",
    "KuramotoClustering",
    "TableSegments",
    "bootstrap_model",
    "certify",
    "cluster_stability",
    "load",
    "save",
]
