"""What is said about clusters: stability, shares, spreads and cones."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binomtest

from catsphere import KuramotoClustering, TableSegments, cluster_stability, load
from catsphere.datasets import block_model, make_vmf_mixture
from catsphere.jobs import describe_clusters
from catsphere.sphere import SphericalKMeans, from_angles, from_latlon
from catsphere.sphere.directions import cone
from catsphere.sphere.vectors import normalize

stability = partial(cluster_stability, n_resamples=8)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_planted_clusters_are_stable_and_forced_ones_are_not():
    vectors, _ = make_vmf_mixture((150, 250, 400), dim=8, concentration=80)
    model = KuramotoClustering().fit(vectors)
    labels = model.labels_.copy()
    found = stability(model, vectors)
    assert len(found) == 3 and found["stability"].between(0.9, 1).all()
    assert found.attrs["n_clusters"].count(3) >= 7
    assert np.array_equal(model.labels_, labels)
    assert found.equals(stability(model, pd.DataFrame(vectors)))
    for forced in (model.at_level(8), SphericalKMeans(8).fit(vectors)):
        assert stability(forced, vectors)["stability"].mean() < 0.7


def test_the_pieces_of_one_cloud_are_not_stable(rng):
    vectors = from_angles(rng.normal(90, 15, 600))
    found = stability(KuramotoClustering(n_clusters=3).fit(vectors), vectors)
    assert found["stability"].mean() < 0.5


def test_a_coarser_level_can_be_stable(rng):
    vectors = from_angles(rng.normal(np.repeat([0, 30, 180, 210], 150), 3))
    model = KuramotoClustering(n_clusters=2).fit(vectors)
    assert stability(model, vectors)["stability"].min() > 0.9


def test_stability_of_segments():
    table = block_model((5,) * 10, n_informative=8, separation=0.85).sample(900)[0].astype(str)
    found = stability(TableSegments().fit(table), table)
    assert len(found) == 3 and found["stability"].min() > 0.9
    assert stability(TableSegments(7).fit(table), table)["stability"].mean() < 0.7


def test_counts_are_dealt_one_observation_at_a_time():
    vectors = from_angles(np.arange(0, 360, 30))
    counts = np.tile([900, 200, 10, 1, 10, 200], 2)
    model = KuramotoClustering(weight_type="frequency").fit(vectors, sample_weight=counts)
    found = stability(model, vectors, counts)
    assert len(found) == 2 and found["stability"].min() > 0.9


def test_stability_needs_the_training_rows():
    vectors, _ = make_vmf_mixture((30, 30))
    with pytest.raises(ValueError, match="not fitted"):
        stability(KuramotoClustering(), vectors)
    with pytest.raises(ValueError, match="fitted on"):
        stability(KuramotoClustering().fit(vectors), vectors[:50])
    with pytest.raises(ValueError, match="fitted on"):
        stability(KuramotoClustering().fit(vectors), np.random.default_rng(0).permutation(vectors))
    tiny = KuramotoClustering(n_clusters=3).fit(vectors[:3])
    assert stability(tiny, vectors[:3])["stability"].between(0, 1).all()


@pytest.mark.parametrize(
    ("scales", "n_rows", "spread_of_weights", "most"),
    [
        ([0.4], 12, 0, 0.97),
        ([0.3, 0.05], 60, 0, 0.97),
        ([0.2, 0.2], 200, 0.6, 0.975),
        ([0.3], 40, 1.5, 0.995),
        (0.3 / np.arange(1, 80), 40, 0, 0.98),
    ],
)
def test_cones_cover(rng, scales, n_rows, spread_of_weights, most):
    covered = []
    for _ in range(800):
        across = rng.normal(0, scales, (n_rows, len(scales)))
        points = normalize(np.column_stack([np.ones(n_rows), across]))
        weights = rng.lognormal(0, spread_of_weights, n_rows)
        center = normalize(weights[None] @ points)[0]
        margin = cone(points, points @ center, weights, np.ones(n_rows), 0.95)
        covered.append(np.arccos(center[0]) <= margin)
    assert 0.925 < np.mean(covered) < most


@pytest.mark.parametrize(("axial", "unbounded", "count"), [(False, 180, 300), (True, 90, 40)])
def test_uniform_bearings_seldom_get_a_bounded_cone(rng, axial, unbounded, count):
    samples = [from_angles(rng.uniform(0, 360, 300)) for _ in range(count)]
    model = KuramotoClustering(n_clusters=1, outliers=False, axial=axial).fit(samples[0])
    margins = [describe_clusters(model, "bearings", vectors=rows)["margin"][0] for rows in samples]
    assert binomtest(np.sum(np.array(margins) < unbounded), count, 0.05).pvalue > 0.05


def test_summaries_are_in_the_users_units(rng):
    hours = rng.normal(23.5, 0.5, 2000) % 24
    model = KuramotoClustering(n_clusters=1, outliers=False).fit(from_angles(hours, period=24))
    found = describe_clusters(model, "degrees", 24)
    assert found.attrs["unit"] == "hours"
    expected = [23.5, 0.5, 1.96 * 0.5 / np.sqrt(2000)]
    assert np.allclose(found[["angle", "spread", "margin"]], expected, rtol=0.05)
    model.fit(from_latlon(*rng.normal(0, 1, (2, 2000))))
    found = describe_clusters(model, "latlon")
    assert found.attrs["unit"] == "km"
    expected = 111.2 * np.array([np.sqrt(2), 2.448 / np.sqrt(2000)])
    assert np.allclose(found[["spread", "margin"]], expected, rtol=0.05)


def test_counts_are_summarized_as_the_expanded_rows():
    vectors = from_angles(np.arange(0, 360, 30))
    counts = np.array([900, 200, 10, 1, 10, 100, 300, 100, 10, 1, 10, 200])
    model = KuramotoClustering(weight_type="frequency").fit(vectors, sample_weight=counts)
    expanded = KuramotoClustering().fit(rows := vectors.repeat(counts, axis=0))
    expected = describe_clusters(expanded, vectors=rows).drop(columns="rows")
    assert expected["share"][0] > 0.65
    for given in ({}, {"vectors": vectors, "sample_weight": counts}):
        assert np.allclose(
            describe_clusters(model, **given).drop(columns="rows"), expected, rtol=0.02
        )


def test_axes_and_sparse_rows_are_summarized_like_plain_ones(rng):
    vectors, _ = make_vmf_mixture((200, 100), dim=5, centers=np.eye(5)[:2], concentration=100)
    columns = ["share", "spread", "margin"]
    options = {"n_clusters": 2, "outliers": False}
    expected = describe_clusters(KuramotoClustering(**options).fit(vectors))[columns]
    flipped = vectors * rng.choice([-1, 1], (300, 1))
    for rows, axial in ((flipped, True), (sparse.csr_array(vectors), False)):
        model = KuramotoClustering(axial=axial, **options).fit(rows)
        ratios = describe_clusters(model, vectors=rows)[columns] / expected
        assert np.allclose(ratios[["share", "spread"]], 1, atol=0.01)
        assert ratios["margin"].between(0.99, 1.06 if axial else 1.01).all()


def test_a_sampled_model_gives_the_margins_of_its_sample():
    vectors, _ = make_vmf_mixture((3000, 1000), dim=8, concentration=80)
    model = KuramotoClustering(max_samples=1000).fit(vectors)
    held = describe_clusters(model)
    whole = describe_clusters(model, vectors=vectors)
    assert np.allclose(held["share"], [0.75, 0.25], atol=0.04)
    assert np.allclose(held["margin"] / whole["margin"], 2, rtol=0.15)


def test_a_cluster_of_one_row_has_no_bound():
    model = KuramotoClustering(n_clusters=1).fit(from_angles([10]))
    assert describe_clusters(model, "degrees")["margin"].tolist() == [180]


@pytest.mark.parametrize("name", ["kuramoto-local", "kuramoto-global", "kuramoto-sparse"])
def test_models_of_the_first_format_are_summarized(name, request):
    model = load(request.path.parents[1] / "saved" / "v1" / f"{name}.catsphere")
    found = describe_clusters(model)
    assert np.allclose(found["share"], found["rows"] / len(model.labels_))
