"""Fit the weights of the clustering's merge score, and ablate the method. Prints Markdown.

    python benchmarks/merge_rule.py [--data DIR] [SECTION ...]

DIR is as for directions.py. `fit` prints a `Rule` for nbs/sphere/clustering/03_merging.ipynb, from
the sets that are not set aside, small parts of them, and planted mixtures. `ablation` refits the
rule without each ingredient, and scores it on the sets that are set aside. Both work on the merges
alone: there is no test for structure, and no step for outliers.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import run_sections, show
from directions import labelled_sets, large_blobs, parts_of, separated_mixture, small_mixture
from numba import njit

from catsphere.kuramoto.linking import components
from catsphere.sphere.clustering.fitting import choose_route, span_rank
from catsphere.sphere.clustering.flow import local_flow, neighbor_graph, random_walk
from catsphere.sphere.clustering.merging import (
    RULE,
    Pieces,
    Rule,
    cut_into_pieces,
    merge_pieces,
    smoothed_densities,
    tabulate,
)
from catsphere.sphere.vectors import collapse, coordinates, unit_rows

START = Rule(2.0, 1.0, 4.0, 1.5, 1.0, 0.0)
STEPS = Rule(0.25, 0.2, 1.0, 0.15, 0.12, 0.5)


class Case(NamedTuple):
    family: str
    kind: str  # "whole", "part" or "planted"
    set_aside: bool
    pieces: Pieces
    table: np.ndarray  # rows of each piece in each class


def every_set(data):
    for number, (family, _, X, y, set_aside) in enumerate(labelled_sets(data)):
        yield family, "whole", set_aside, X, y
        for part in parts_of(X, y, number, 2 if family == "shapes" else 6):
            yield family, "part", set_aside, *part
    for seed in range(40):
        X, y = separated_mixture(seed, 0.05) if seed % 2 else small_mixture(seed)
        yield "many", "planted", False, X, y
    for seed in range(60):
        yield "large", "planted", False, *large_blobs(seed)


@cache
def graphs(data):
    """Each set that takes the neighbours route, with its graph and each row's point."""
    found = []
    for *description, X, y in every_set(data):
        rows = collapse(unit_rows(X), np.ones(len(X)))
        graph = neighbor_graph(coordinates(rows.points), rows.masses)
        if choose_route(graph, span_rank(graph.points), False) == "neighbors":
            found.append((description, graph, rows.inverse, y))
    return found


def without_flow(graph):
    """Each point joins its nearest. The phases stay random, so incoherence measures size."""
    walk, degrees = random_walk(graph)
    labels = components(len(degrees), np.arange(len(degrees)), graph.found[:, 0])
    phases = next(local_flow(walk, degrees))
    tables = tabulate(graph, labels, phases, smoothed_densities(graph, walk), degrees)
    return Pieces(labels, *tables, strain=2.0)


def make_cases(data, cut=cut_into_pieces):
    cases = []
    for description, graph, points, y in graphs(data):
        pieces = cut(graph)
        table = np.zeros((len(pieces.table), y.max() + 1))
        np.add.at(table, (pieces.labels[points[y >= 0]], y[y >= 0]), 1)
        cases.append(Case(*description, pieces, table))
    return cases


@njit
def merit(table, merges, scores, blur, needs_count):
    """The adjusted Rand index where merging stops, averaged over a `blur` of the threshold.

    With `needs_count`, half of the merit is for the right number of clusters.
    """
    table, total = table.copy(), table.sum()
    truth = np.sum(table.sum(axis=0) ** 2) - total
    ours, both = np.sum(table.sum(axis=1) ** 2) - total, np.sum(table**2) - total
    mean, stopped = 0.0, 0.0
    for at in range(len(merges) + 1):
        chance = ours * truth / (total * (total - 1))
        is_last = at == len(merges) or at >= len(table) - 2
        stops = 1.0 if is_last else (1 + np.tanh(scores[at] / blur)) / 2
        index = (both - chance) / ((ours + truth) / 2 - chance)
        if needs_count:
            index = (index + (len(table) - at == table.shape[1])) / 2
        mean += (stops - stopped) * index
        if is_last:
            break
        a, b, stopped = table[merges[at, 0]], table[merges[at, 1]], stops
        ours, both = ours + 2 * a.sum() * b.sum(), both + 2 * np.sum(a * b)
        a += b
    return mean


def merits(cases, rule, blur=1e-9):
    return np.array(
        [
            merit(c.table, *merge_pieces(c.pieces, rule=rule), blur, c.family == "large")
            for c in cases
        ]
    )


def search(cases, without=(), generations=30, size=12):
    """The rule of greatest mean merit over the families and kinds of set that are not set aside.

    This is an evolution strategy that learns the covariance of its steps. Each generation is judged
    on two thirds of the cases, and the later ones are averaged.
    """
    cases = [case for case in cases if not case.set_aside]
    strata = pd.Series([case.family + case.kind for case in cases])
    shares = 1 / strata.groupby(strata).transform("size").to_numpy()

    def value(weights, batch):
        return shares[batch] @ merits([cases[at] for at in batch], Rule(*weights.tolist()), 0.6)

    rng, absent = np.random.default_rng(0), dict.fromkeys(without, 0.0)
    starts = [np.array(START._replace(constant=c, **absent)) for c in np.arange(-9.0, 6)]
    weights = max(starts, key=lambda start: value(start, np.arange(len(cases))))
    covariance = np.diag(np.square(STEPS._replace(**absent)))
    ranks = np.log(size / 3 + 0.5) - np.log(np.arange(1, size // 3 + 1))
    ranks, visited = ranks / ranks.sum(), []
    for _ in range(generations):
        steps = rng.multivariate_normal(0 * weights, covariance, size // 2)
        steps = np.vstack([steps, -steps]) * (covariance.diagonal() > 0)
        batch = rng.permutation(len(cases))[: 2 * len(cases) // 3]
        best = steps[np.argsort([-value(weights + step, batch) for step in steps])[: len(ranks)]]
        weights = weights + ranks @ best
        visited.append(weights)
        covariance = 0.87 * covariance + 0.13 * (best.T * ranks) @ best
    return Rule(*np.mean(visited[generations // 2 :], axis=0).round(2).tolist())


def results(name, cases, rule):
    frame = pd.DataFrame([case[:3] for case in cases], columns=Case._fields[:3])
    frame["ari"] = merits(cases, rule)
    means = (
        frame.groupby(["set_aside", "kind", "family"])["ari"].mean().groupby(level=[0, 1]).mean()
    )
    columns = {
        "Set aside": (True, "whole"),
        "Their parts": (True, "part"),
        "Fitted on": (False, "whole"),
        "Parts of those": (False, "part"),
    }
    return {"": name} | {key: f"{means.get(at, np.nan):.3f}" for key, at in columns.items()}


def fit(options):
    print(search(make_cases(options.data)))


def ablation(options):
    cases, still = make_cases(options.data), make_cases(options.data, without_flow)
    rows = [results("as released", cases, RULE)]
    rows.append(results("without the flow", still, search(still, ["phase_gap"])))
    for term in Rule._fields[:-1]:
        rows.append(results(f"without {term}", cases, search(cases, [term], generations=16)))
    show("Without each ingredient", "Mean adjusted Rand index over the families.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [fit, ablation])
