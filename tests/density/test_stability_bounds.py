"""The deterministic bounds are never violated, and the probable ones cover as often as they say."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import binom, norm

from catsphere import DensityMatrixEmbedding, certify
from catsphere.classifier.stability.certificate import Guarantee, class_eigenvalues
from catsphere.density.bootstrap import error_meter
from catsphere.density.concentration import TILT, amplitude_bound, cell_penalty
from catsphere.density.davis_kahan import (
    davis_kahan_bound,
    eigenvalue_intervals,
    operator_bound,
    sin_theta,
    wedin_bound,
)
from catsphere.density.operator import OPERATORS, amplitudes

ROUNDING = 1e-7


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    n_levels=st.integers(2, 12),
    n_classes=st.integers(1, 6),
    evenness=st.sampled_from([0.1, 1, 30]),
    n_rows=st.sampled_from([30, 1_000, 10**5, 10**7]),
    operator=st.sampled_from(OPERATORS),
)
def test_no_deterministic_bound_is_violated(seed, n_levels, n_classes, evenness, n_rows, operator):
    rng = np.random.default_rng(seed)
    law = rng.dirichlet(np.full(n_levels, evenness), n_classes).T * rng.uniform(0.05, 1, n_classes)
    counts = rng.poisson(n_rows * law).astype(float)
    counts[0] += 1
    psi, sample = amplitudes(law, operator), amplitudes(counts, operator)
    values = class_eigenvalues(counts, operator)
    guarantee = Guarantee(
        np.linalg.norm(amplitudes(counts) - amplitudes(law)),
        operator,
        counts.sum(axis=0) / counts.sum(),
        values,
    )
    epsilon = np.linalg.norm(sample - psi)
    error = np.linalg.norm(sample @ sample.T - psi @ psi.T, 2)
    assert epsilon <= guarantee.amplitudes() + ROUNDING
    assert error <= operator_bound(epsilon) + ROUNDING
    assert np.abs(values - class_eigenvalues(law, operator)).max() <= error + ROUNDING
    for r in range(1, min(n_levels, n_classes) + 1):
        bounds = [wedin_bound(values, r, epsilon), davis_kahan_bound(values, r, error)]
        bounds += [guarantee.wedin(r), guarantee.davis_kahan(r)]
        assert sin_theta(psi, sample, r) <= np.min(bounds) + ROUNDING
    true = class_eigenvalues(law, operator)
    low, high = eigenvalue_intervals(guarantee.eigenvalues, guarantee.amplitudes()).T
    assert np.all((low - ROUNDING <= true) & (true <= high + ROUNDING))


@pytest.mark.parametrize("r", [1, 2, 3])
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_a_search_for_the_worst_error_reaches_wedin_and_cannot_pass_it(r, share):
    singular = np.array([0.8, 0.5, 0.3, 0])
    psi = np.diag(singular)[:, :3]
    epsilon = share * (singular[r - 1] - singular[r]) / np.sqrt(2)

    def loss(direction):
        return -sin_theta(
            psi, psi + epsilon * direction.reshape(4, 3) / np.linalg.norm(direction), r
        )

    starts = np.random.default_rng(r).normal(size=(3, 12))
    worst = -min(minimize(loss, start).fun for start in starts)
    assert 0.99 < worst / wedin_bound(singular[:3] ** 2, r, epsilon) <= 1 + ROUNDING


def test_the_stepped_penalties_round_the_theorem_upwards():
    counts = np.array([[1.0, 2], [0, 7], [40, 900]])
    means = np.geomspace(1e-6, 1500, 1500)
    distances = (np.sqrt(counts[counts > 0])[:, None] - np.sqrt(means)) ** 2
    penalties = cell_penalty(means)
    exact = min(
        (np.log(20) + np.max(penalties - slack * distances, axis=1).sum()) / (TILT - slack)
        for slack in np.geomspace(1e-4, 0.7, 100)
    )
    assert 1 <= amplitude_bound(counts, 1) ** 2 * counts.sum() / exact < 1.02


@pytest.mark.parametrize("n", [5, 60])
@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_exact_risk_for_a_coin_of_any_bias(n, confidence):
    heads, biases = np.arange(n + 1), np.geomspace(1e-4, 0.5, 400)[:, None]
    bounds = [amplitude_bound(np.array([[x], [n - x]], float), 1, confidence) for x in heads]
    squares = 2 - 2 * (np.sqrt(heads / n * biases) + np.sqrt((1 - heads / n) * (1 - biases)))
    risks = np.sum(binom.pmf(heads, n, biases) * (squares > np.square(bounds)), axis=1)
    assert 0 < risks.max() <= 1 - confidence


def dependent_population(copies, n_levels=4, shares=(0.5, 0.3, 0.2)):
    """All rows of five columns that copy a hidden one with probability `copies`, and their law."""
    k = len(shares)
    hidden = 0.3 / n_levels + 0.7 * np.eye(k, n_levels)
    copying = (1 - copies) / n_levels + copies * np.eye(n_levels)
    *columns, labels = np.indices((n_levels,) * 5 + (k,)).reshape(6, -1)
    law = np.sum(hidden[labels] * np.prod([copying[column] for column in columns], axis=0), axis=1)
    return np.column_stack(columns), labels, law * np.array(shares)[labels]


def true_counts(codes, labels, weights):
    counts = np.zeros((codes.shape[1], codes.max() + 1, labels.max() + 1))
    np.add.at(counts, (np.arange(codes.shape[1]), codes, labels[:, None]), weights[:, None])
    return counts.reshape(-1, labels.max() + 1)


@pytest.mark.parametrize("copies", [0.7, 1.0])
def test_the_bound_from_the_counts_covers_dependent_columns(copies):
    codes, labels, law = dependent_population(copies)
    rng, n = np.random.default_rng(0), 400
    psi = amplitudes(true_counts(codes, labels, law))
    samples = [true_counts(codes, labels, drawn) for drawn in rng.multinomial(n, law, 200)]
    errors = np.array([np.linalg.norm(amplitudes(counts) - psi) for counts in samples])
    assert np.mean(errors <= [amplitude_bound(counts, 5) for counts in samples]) >= 0.95


@pytest.mark.parametrize(
    ("design", "copies", "operator", "r"),
    [
        ("plain", 1.0, "count", 3),
        ("plain", 0.7, "normalized", 1),
        ("weighted", 0.7, "count", 3),
        ("grouped", 0.7, "count", 3),
    ],
)
def test_certificates_cover_a_known_population(design, copies, operator, r):
    codes, labels, law = dependent_population(copies)
    psi = amplitudes(true_counts(codes, labels, law), operator)
    rng = np.random.default_rng(1)
    # A weighted survey reaches some kinds of row five times as easily, and weighs them down.
    ease = np.where((codes[:, 0] == 0) & (design == "weighted"), 5.0, 1.0)
    estimated = []
    guaranteed = []
    values = np.linalg.svd(psi, compute_uv=False) ** 2
    for seed in range(100):
        drawn = rng.choice(len(law), 800, p=law * ease / (law @ ease))
        groups = np.repeat(np.arange(800), rng.integers(1, 5, 800) if design == "grouped" else 1)
        drawn = drawn[groups]
        options = {"sample_weight": 1000 / ease[drawn], "groups": groups, "operator": operator}
        options["weight_type"] = "sampling"
        found = certify(
            codes[drawn], labels[drawn], r, n_resamples=39, random_state=seed, **options
        )
        sample = amplitudes(true_counts(codes[drawn], labels[drawn], 1 / ease[drawn]), operator)
        sine = sin_theta(psi, sample, r)
        error = np.linalg.norm(sample @ sample.T - psi @ psi.T, 2)
        estimated.append(sine <= found.bootstrap)
        if design == "plain":
            low, high = found.eigenvalue_intervals.T
            inside = np.all((low <= values) & (values <= high)) and low[1] > 0
            guaranteed.append(inside and sine <= found.wedin < 1 and error <= found.operator_bound)
    assert 0.9 <= np.mean(estimated) <= 0.99
    assert design != "plain" or np.mean(guaranteed) >= 0.95


@pytest.mark.parametrize("design", ["plain", "weighted", "grouped"])
@pytest.mark.parametrize(("n_columns", "n_levels", "n_classes"), [(1, 8, 2), (4, 40, 12)])
def test_unrelated_labels_seldom_show_a_contrast(design, n_columns, n_levels, n_classes):
    rng, claims = np.random.default_rng(0), []
    groups = np.repeat(np.arange(400), 3 if design == "grouped" else 1)
    for _ in range(40):
        codes = rng.integers(n_levels, size=(400, n_columns))
        labels = rng.integers(n_classes, size=400)
        weights = rng.gamma(2, size=400) if design == "weighted" else None
        found = certify(
            codes[groups], labels[groups], sample_weight=weights, groups=groups, n_resamples=19
        )
        claims.append([found.n_contrasts, found.n_estimated_contrasts])
    proved, estimated = np.count_nonzero(claims, axis=0)
    assert proved == 0 and estimated <= 2


def test_many_classes_get_the_sines_of_a_full_decomposition():
    rng = np.random.default_rng(0)
    counts = rng.poisson(50 * rng.gamma(0.5, size=(200, 6)) @ rng.gamma(0.5, size=(6, 150))) + 2.0
    psi, other = amplitudes(counts), amplitudes(rng.poisson(counts))
    few, every = (error_meter(psi, [counts], n_axes)(other) for n_axes in (8, 150))
    assert np.allclose(few[:7], every[:7], rtol=1e-3) and few[1:7].max() < 0.5


def test_bins_cut_at_the_samples_own_quantiles_are_covered():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        labels = rng.integers(2, size=600)
        numbers = rng.normal(2.0 * labels)[:, None]
        embedding = DensityMatrixEmbedding(method="classic").fit(numbers, labels).embedding_
        edges = embedding.encoder.binnings[0].edges[:, None]
        psi = amplitudes(np.diff(norm.cdf(edges, [0, 2]), axis=0))
        found = certify(numbers, labels, n_resamples=19)
        covered.append(np.linalg.norm(amplitudes(found.counts) - psi) <= found.amplitude_bound)
    assert np.mean(covered) >= 0.95
    assert "bins of numbers" in " ".join(str(found).split())


def test_an_id_column_is_charged_for_the_levels_that_were_not_seen():
    rng, n, n_ids = np.random.default_rng(0), 500, 200_000
    labels = rng.integers(2, size=n)
    codes = np.column_stack([labels] * 5 + [rng.integers(n_ids, size=n)])
    law = np.zeros((6, n_ids, 2))
    law[:5, :2], law[5] = np.eye(2) / 2, 0.5 / n_ids
    padded = np.vstack([codes, np.full(6, n_ids - 1)])
    counts = true_counts(padded, np.append(labels, 0), np.append(np.ones(n), 0))
    sine = sin_theta(amplitudes(law.reshape(-1, 2)), amplitudes(counts), 2)
    found = certify(codes, labels)
    assert 0.4 < sine <= found.wedin
    assert sine <= found.bootstrap < 1.3 * sine
    assert found.identifiers == ["x5"] and found.rows_needed(0.1) == np.inf
