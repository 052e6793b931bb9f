"""Fit the weights of the clustering's merge rule, cross-validate them, and ablate the method.

    python benchmarks/merge_rule.py [--data DIR] [SECTION ...]

DIR is as for directions.py. `fit` prints a `Rule` for nbs/sphere/clustering/03_merging.ipynb.
Graphs and pieces are made once, so that trying a rule on all the sets takes milliseconds.
"""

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
from catsphere.sphere.clustering import flow as local_coupling
from catsphere.sphere.clustering import merging, outliers, pieces, routes
from catsphere.sphere.clustering.merging import Rule, Summaries, merge_pieces
from catsphere.sphere.neighbors import Reference
from catsphere.sphere.vectors import collapse, unit_rows

# The search starts from round numbers, so that a fold does not inherit the released weights.
START = Rule(1, 0.5, 2, 0.5, 0.5, -2, -4, 0.5, 0)
STEPS = Rule(0, 0.15, 0.5, 0.15, 0.15, 0.6, 1, 0.15, 0)
EMPHASIS = {"clouds": 2.5, "shapes": 2, "answers": 0.5}  # answers are five noisy sets
N_FOLDS = 5


class Case(NamedTuple):
    family: str
    source: int  # the labelled set that it came from, or −1 if simulated
    summaries: Summaries
    table: np.ndarray  # rows of each piece in each class


def variants(X, y, seed):
    """A set, and two parts of it: half its classes if it has many, and few rows a class."""
    yield X, y
    rng, classes = np.random.default_rng(seed), np.unique(y[y >= 0])
    for n_classes, per_class in [(len(classes) // 2, 300), (20, 30 if X.shape[1] > 4 else 150)]:
        chosen = rng.permutation(classes)[: max(n_classes, 4)]
        kept = np.isin(y, chosen)
        kept &= rng.random(len(y)) < min(0.8, min(per_class * len(chosen), 1500) / kept.sum())
        yield X[kept], y[kept]


def simulated():
    for seed in range(420):
        low, high = (10, 60) if seed % 7 == 0 else (30, 3000 if seed % 7 == 1 else 800)
        yield "clouds", *cloud(seed, (CLOUDS + CLOUDS[1:5])[seed % 10], low, high)
    for seed in range(40):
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
    for family, source, X, y in sets + [(f, -1, X, y) for f, X, y in simulated()]:
        rows = collapse(unit_rows(X), np.ones(len(X)))
        geometry = routes.survey(Reference(rows.points), rows.masses)
        if geometry.route == "neighbors":
            found.append((family, source, geometry, geometry.inverse[rows.inverse], y))
    return found


def make_cases(data):
    cases = []
    for family, source, geometry, points, y in geometries(data):
        piece_of, summaries, _ = routes.lock_pieces(geometry)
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
    ours = np.sum(table.sum(axis=1) ** 2) - total
    truth = np.sum(table.sum(axis=0) ** 2) - total
    if table.shape[1] == 1:
        return 0.6 * (ours == truth) + 0.4 * ours / truth
    chance = ours * truth / (total * (total - 1))
    return (np.sum(table**2) - total - chance) / ((ours + truth) / 2 - chance)


def search(cases, start=START, fixed=(), generations=36, size=12):
    """Maximize the mean merit over families, with clouds and mixtures as two more.

    This is an evolution strategy that learns the covariance of its steps. Each generation is judged
    on half the cases, and the later ones are averaged.
    """
    families = pd.Series([case.family for case in cases])
    sizes = families.groupby(families).transform("size")
    shares = (families.map(EMPHASIS).fillna(1) / sizes).to_numpy()

    def value(weights, batch):
        rule = Rule(*weights)
        merges = [merge_pieces(cases[at].summaries, rule=rule)[0] for at in batch]
        return shares[batch] @ [
            merit(cases[at].table, m) for at, m in zip(batch, merges, strict=True)
        ]

    rng = np.random.default_rng(0)
    weights = np.array(start._replace(**dict.fromkeys(fixed, 0)), float)
    covariance = np.diag(np.square(STEPS._replace(**dict.fromkeys(fixed, 0))))
    ranks = np.log(size / 3 + 0.5) - np.log(np.arange(1, size // 3 + 1))
    ranks, visited = ranks / ranks.sum(), []
    for _ in range(generations):
        steps = rng.multivariate_normal(0 * weights, covariance, size // 2)
        steps = np.vstack([steps, -steps])
        batch = rng.permutation(len(cases))[: len(cases) // 2]
        best = steps[np.argsort([-value(weights + step, batch) for step in steps])[: len(ranks)]]
        weights += ranks @ best
        visited.append(weights.copy())
        covariance = 0.87 * covariance + 0.13 * (best.T * ranks) @ best
    return Rule(*np.mean(visited[generations // 2 :], axis=0).round(2).tolist())


def labels_under(rule, X):
    with patch.object(routes, "merge_pieces", partial(merge_pieces, rule=rule)):
        return KuramotoClustering().fit_predict(X)


def fitted(cases):
    """The weights are sought with no `doubt`, which is a fixed safeguard on top of them."""
    return search(cases)._replace(doubt=merging.RULE.doubt)


def fit(options):
    print(fitted(make_cases(options.data)))


def validate(options):
    cases = make_cases(options.data)
    sets = list(labelled_sets(options.data))
    scores = {}
    for fold in range(N_FOLDS):
        rule = fitted([c for c in cases if c.source < 0 or c.source % N_FOLDS != fold])
        for family, name, X, y in sets[fold::N_FOLDS]:
            rules = {"weights from the other sets": rule, "released weights": merging.RULE}
            scores[family, name] = {k: score(y, labels_under(r, X)) for k, r in rules.items()}
    note = f"{N_FOLDS} folds of whole sets. The terms and the other constants were chosen on all."
    show("Cross-validated over sets", note, family_means(pd.DataFrame(scores).T))


def refitted(name, cases, without=()):
    """A row of results for a short search from the released weights, less those left out."""
    rule = merging.RULE._replace(**dict.fromkeys(without, 0))
    families = [c.family for c in cases]

    def results(rule):
        merits = [merit(c.table, merge_pieces(c.summaries, rule=rule)[0]) for c in cases]
        return pd.Series(merits, families, name=name)

    shifted = [rule._replace(constant=rule.constant + shift) for shift in np.arange(-3, 3.1, 0.75)]
    rule = max(shifted, key=lambda rule: results(rule).groupby(level=0).mean().mean())
    found = results(search(cases, rule, without, generations=4))
    labelled = np.array([case.source >= 0 for case in cases])
    whole = {"clouds whole": f"{np.mean(found['clouds'] == 1):.0%}"}
    return family_means(found[labelled].to_frame())[0] | whole


def terms(options):
    cases = make_cases(options.data)
    left_out = [(), *((name,) for name in Rule._fields if name != "constant")]
    rows = [refitted(f"without {' '.join(names) or 'nothing'}", cases, names) for names in left_out]
    show("Without each term", "On the sets and their parts, with no outlier step.", rows)


def constants(options):
    rows = []
    for name, change in {
        "no flow": (local_coupling, "N_STEPS", 0),
        "pieces at resolution 3": (pieces, "PIECE_RESOLUTION", 3.0),
        "one scale of valley": (merging, "SCALES", (8,)),
        "20 neighbours": (local_coupling, "N_NEIGHBORS", 20),
    }.items():
        with patch.object(*change):
            if change[1] == "N_NEIGHBORS":
                geometries.cache_clear()
            rows.append(refitted(name, make_cases(options.data)))
    geometries.cache_clear()
    show("With other constants", "On the sets and their parts, with no outlier step.", rows)


def outlier_rules(options):
    rows = []
    mixtures = [separated_mixture(seed, 0.1) for seed in range(SEED, SEED + 30)]
    for name, change in {
        "as released": (outliers, "DEVIATIONS", outliers.DEVIATIONS),
        "no median deviations": (outliers, "DEVIATIONS", 0.0),
        "no test for scattered noise": (outliers, "_is_noise", lambda *_: False),
    }.items():
        with patch.object(*change):
            fit_predict = KuramotoClustering().fit_predict
            sets = labelled_sets(options.data)
            found = {(family, key): (y, fit_predict(X)) for family, key, X, y in sets}
            scores = pd.Series({key: score(*pair) for key, pair in found.items()})
            flagged = max(np.mean(labels[y >= 0] < 0) for y, labels in found.values())
            right = np.mean([fit_predict(X).max() == y.max() for X, y in mixtures])
        rows.append(family_means(scores.to_frame(name))[0])
        rows[-1] |= {"most rows flagged": f"{flagged:.0%}", "noisy mixtures": f"{right:.0%}"}
    show(
        "Without each rule for outliers", "The last column is the share with the right count.", rows
    )


if __name__ == "__main__":
    run_sections(__doc__, [fit, validate, terms, constants, outlier_rules])
