"""Fit the weights of the clustering's merge score, and ablate the method. Prints Markdown.

    python benchmarks/merge_rule.py [--data DIR] [SECTION ...]

DIR is as for directions.py. Each row has a `Rule`, as in the notebook on merging, that is fitted
on the sets that are not set aside, small parts of them, and planted mixtures. Scores are of the
merges alone: there is no test for structure, and no step for outliers.
"""

from functools import cache
from itertools import product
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

WEIGHTS = Rule._fields[:-1]
CONSTANTS = np.arange(-16, 8, 0.2)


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
def rand_indices(table, merges):
    """The adjusted Rand index before the merges, and after each."""
    table, total = table.copy(), table.sum()
    truth = np.sum(table.sum(axis=0) ** 2) - total
    ours, both = np.sum(table.sum(axis=1) ** 2) - total, np.sum(table**2) - total
    indices = np.empty(len(merges) + 1)
    for at in range(len(indices)):
        chance = ours * truth / (total * (total - 1))
        indices[at] = (both - chance) / ((ours + truth) / 2 - chance)
        if at < len(merges):
            a, b = table[merges[at, 0]], table[merges[at, 1]]
            ours, both = ours + 2 * a.sum() * b.sum(), both + 2 * np.sum(a * b)
            a += b
    return indices


def merits(case, rule, constants):
    """The adjusted Rand index where merging stops, for each of the `constants`.

    For the large planted clusters, half of the merit is for the right count.
    """
    merges, scores = merge_pieces(case.pieces, rule=rule._replace(constant=0.0))
    n_pieces, n_classes = case.table.shape
    made = np.minimum(np.searchsorted(scores, -constants, "right"), max(n_pieces - 2, 0))
    indices = rand_indices(case.table, merges)[made]
    return (indices + (n_pieces - made == n_classes)) / 2 if case.family == "large" else indices


def search(cases, start=RULE, factors=(1.5, 1.2)):
    """The rule of greatest mean merit over the families and kinds of set that are not set aside.

    Each weight in turn is scaled while that helps. The constant does not change the order of the
    merges, so each trial gets its best one, judged with those on either side.
    """
    cases = [case for case in cases if not case.set_aside]
    strata = pd.Series([case.family + case.kind for case in cases])
    shares = 1 / strata.groupby(strata).transform("size").to_numpy()

    def judged(rule):
        totals = shares @ [merits(case, rule, CONSTANTS) for case in cases]
        smoothed = np.convolve(totals, np.ones(5), "same")
        return smoothed.max(), rule._replace(constant=round(float(CONSTANTS[smoothed.argmax()]), 1))

    best, rule = judged(start)
    for factor, name in product(factors, WEIGHTS):
        for scale in (factor, 1 / factor):
            before = best
            while weight := getattr(rule, name):
                value, trial = judged(rule._replace(**{name: round(weight * scale, 2)}))
                if value <= best:
                    break
                best, rule = value, trial
            if best > before:
                break
    return rule


def results(name, cases, rule):
    frame = pd.DataFrame([case[:3] for case in cases], columns=Case._fields[:3])
    frame["ari"] = [merits(case, rule, rule.constant) for case in cases]
    means = (
        frame.groupby(["set_aside", "kind", "family"])["ari"].mean().groupby(level=[0, 1]).mean()
    )
    columns = {
        "Set aside": (True, "whole"),
        "Their parts": (True, "part"),
        "Fitted on": (False, "whole"),
        "Parts of those": (False, "part"),
    }
    scores = {key: f"{means.get(at, np.nan):.3f}" for key, at in columns.items()}
    return {"": name} | scores | {"Rule": ", ".join(map(str, rule))}


def flow(options):
    cases, still = make_cases(options.data), make_cases(options.data, without_flow)
    rows = [
        results("as released", cases, RULE),
        results("refitted", cases, search(cases)),
        results("without the flow", still, search(still, RULE._replace(phase_gap=0.0))),
    ]
    show("Without the flow", "Mean adjusted Rand index over the families.", rows)


def terms(options):
    cases, rows = make_cases(options.data), []
    for term in WEIGHTS:
        rule = search(cases, RULE._replace(**{term: 0.0}), factors=[1.5])
        rows.append(results(f"without {term}", cases, rule))
    show("Without each term", "Mean adjusted Rand index over the families.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [flow, terms])
