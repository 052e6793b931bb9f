"""Fit the weights of the clustering's merge rule, cross-validate them, and ablate the method.

    python benchmarks/merge_rule.py [--data DIR] [SECTION ...]

DIR is as for directions.py. `fit` prints a `Rule` for nbs/sphere/clustering/03_merging.ipynb.
Graphs and pieces are made once, so that trying a rule on all the sets takes milliseconds.
"""

from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import run_sections, show
from directions import (
    CLOUDS,
    SEED,
    cloud,
    family_means,
    labelled_sets,
    score,
    separated_mixture,
    small_mixture,
)
from numba import njit

from catsphere import KuramotoClustering
from catsphere.sphere.clustering import merging, outliers, pieces, routes
from catsphere.sphere.clustering.merging import Rule, Summaries, merge_pieces
from catsphere.sphere.kuramoto import local_coupling
from catsphere.sphere.neighbors import Reference
from catsphere.sphere.vectors import collapse, unit_rows

# The search starts from round numbers, so that a fold does not inherit the released weights.
START = Rule(1, 1, 2, 0.5, 0.5, -2, -2, 0, 0)
STEPS = Rule(0, 0.15, 0.5, 0.15, 0.15, 0.6, 1, 0.6, 0.2)
N_FOLDS = 5


class Case(NamedTuple):
    family: str
    source: int  # the labelled set that it came from, or −1 if simulated
    summaries: Summaries
    table: np.ndarray  # rows of each piece in each class


def variants(X, y, seed):
    """A set, and two parts of it: fewer classes where it has many, and otherwise fewer rows."""
    yield X, y
    rng, classes = np.random.default_rng(seed), np.unique(y[y >= 0])
    for divisor in (2, 3):
        kept = rng.random(len(y)) < 0.6
        if len(classes) > 4:
            kept = np.isin(y, rng.choice(classes, max(3, len(classes) // divisor), replace=False))
        kept &= rng.random(len(y)) < 1500 / kept.sum()
        yield X[kept], y[kept]


def simulated(first_seed, n_clouds, n_mixtures):
    for seed in range(first_seed, first_seed + n_clouds):
        low, high = (10, 60) if seed % 5 == 0 else (60, 2000)
        yield "clouds", *cloud(seed, CLOUDS[seed % len(CLOUDS)], low, high)
    for seed in range(first_seed, first_seed + n_mixtures):
        yield "planted", *(separated_mixture(seed, 0.05) if seed % 2 else small_mixture(seed))


@cache
def geometries(data):
    """Each training set that takes the neighbours route, with its graph."""
    sets = [
        (family, source, *part)
        for source, (family, _, X, y) in enumerate(labelled_sets(data))
        for part in variants(X, y, source)
    ]
    found = []
    for family, source, X, y in sets + [(f, -1, X, y) for f, X, y in simulated(0, 200, 40)]:
        rows = collapse(unit_rows(X), np.ones(len(X)))
        geometry = routes.survey(Reference(rows.points), rows.masses)
        if geometry.route == "neighbors":
            found.append((family, source, geometry, geometry.inverse[rows.inverse], y))
    return found


def make_cases(data):
    cases = []
    for family, source, geometry, points, y in geometries(data):
        piece_of, summaries = routes.lock_pieces(geometry)
        table = np.zeros((piece_of.max() + 1, y.max() + 1))
        np.add.at(table, (piece_of[points[y >= 0]], y[y >= 0]), 1)
        cases.append(Case(family, source, summaries, table))
    return cases


@njit(cache=True)
def merit(table, merges):
    """The adjusted Rand index after the merges. A cloud earns most of its 1 by staying whole."""
    table, total = table.copy(), table.sum()
    for a, b in merges:
        table[a] += table[b]
        table[b] = 0
    ours, truth = np.sum(table.sum(axis=1) ** 2) - total, np.sum(table.sum(axis=0) ** 2) - total
    if table.shape[1] == 1:
        return 0.6 * (ours == truth) + 0.4 * ours / truth
    chance = ours * truth / (total * (total - 1))
    return (np.sum(table**2) - total - chance) / ((ours + truth) / 2 - chance)


def search(cases, start=START, fixed=(), generations=30, size=16):
    """Maximize the mean merit over families, clouds and mixtures included, by an evolution strategy."""
    families = pd.Series([case.family for case in cases])
    shares = 1 / families.groupby(families).transform("size").to_numpy()

    def value(weights):
        rule = Rule(*weights)
        return shares @ [merit(c.table, merge_pieces(c.summaries, rule=rule)[0]) for c in cases]

    rng, weights = (
        np.random.default_rng(0),
        np.array(start._replace(**dict.fromkeys(fixed, 0)), float),
    )
    covariance = np.diag(np.square(STEPS._replace(**dict.fromkeys(fixed, 0))))
    ranks = np.log(size / 3 + 0.5) - np.log(np.arange(1, size // 3 + 1))
    ranks /= ranks.sum()
    for _ in range(generations):
        steps = rng.multivariate_normal(0 * weights, covariance, size // 2)
        steps = np.vstack([steps, -steps])
        best = steps[np.argsort([-value(weights + step) for step in steps])[: len(ranks)]]
        weights += ranks @ best
        covariance = 0.87 * covariance + 0.13 * (best.T * ranks) @ best
    return Rule(*weights.round(2).tolist())


def labels_under(rule, X):
    with patch.object(routes, "merge_pieces", partial(merge_pieces, rule=rule)):
        return KuramotoClustering().fit_predict(X)


def fit(options):
    print(search(make_cases(options.data), generations=50, size=24))


def validate(options):
    cases, sets, scores = make_cases(options.data), list(labelled_sets(options.data)), {}
    for fold in range(N_FOLDS):
        rule = search([c for c in cases if c.source < 0 or c.source % N_FOLDS != fold])
        for family, name, X, y in sets[fold::N_FOLDS]:
            rules = {"weights from the other sets": rule, "released weights": merging.RULE}
            scores[family, name] = {k: score(y, labels_under(r, X)) for k, r in rules.items()}
    note = f"{N_FOLDS} folds of whole sets. The terms and the other constants were chosen on all."
    show("Cross-validated over sets", note, family_means(pd.DataFrame(scores).T))


def evaluate(name, rule, data):
    """A row of results from whole fits: the corpus, and fresh clouds and mixtures."""
    scores = {(f, key): score(y, labels_under(rule, X)) for f, key, X, y in labelled_sets(data)}
    right = [(f, labels_under(rule, X).max() == y.max()) for f, X, y in simulated(SEED, 120, 40)]
    shares = pd.DataFrame(right).groupby(0)[1].mean().map("{:.0%}".format).to_dict()
    return family_means(pd.Series(scores, name=name).to_frame())[0] | shares


def terms(options):
    cases, rows = make_cases(options.data), [evaluate("all", merging.RULE, options.data)]
    for fixed in [[name] for name in Rule._fields[:5] + Rule._fields[6:7]] + [Rule._fields[7:]]:
        rule = search(cases, merging.RULE, fixed, generations=15)
        rows.append(evaluate(f"without {', '.join(fixed)}", rule, options.data))
    show("Without each term", "The other weights are fitted again.", rows)


CHANGES = {
    "no flow": [(local_coupling, "N_STEPS", 0)],
    "12 steps": [(local_coupling, "N_STEPS", 12)],
    "10 neighbours": [(local_coupling, "N_NEIGHBORS", 10)],
    "20 neighbours": [(local_coupling, "N_NEIGHBORS", 20)],
    "pieces at resolution 3": [(pieces, "PIECE_RESOLUTION", 3.0)],
    "one scale of valley": [(merging, "SCALES", (8,))],
    "no easing of long tails": [(outliers, "TAIL", 1.0)],
    "no test for scattered noise": [(outliers, "_is_noise", lambda *_: False)],
}


def constants(options):
    rows = []
    for name, changes in CHANGES.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            geometries.cache_clear()
            rule = search(make_cases(options.data), merging.RULE, generations=10)
            rows.append(evaluate(name, rule, options.data))
    show("With other constants", "The weights are fitted again.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [fit, validate, terms, constants])
