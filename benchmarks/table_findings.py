"""Do the classifier's findings hold as often as they say? Prints Markdown.

    python benchmarks/table_findings.py [--data DIR] [SECTION ...]

`shuffled` and `sets` need DIR, with corpus/tables/. The others are simulations.
"""

import warnings

import numpy as np
import pandas as pd
from common import corpus_tables, read_labelled, run_sections, show, split
from scipy.special import expit
from threadpoolctl import threadpool_limits

from catsphere import DensityMatrixClassifier
from catsphere.datasets import block_model
from catsphere.jobs import drivers, effects


def fit(table, labels, **options):
    return DensityMatrixClassifier(n_jobs=1).fit(table, labels, **options)


def shuffled(options):
    rng, found = np.random.default_rng(0), []
    for _, _, path in corpus_tables(options.data):
        table, labels = read_labelled(path)
        table = table.sample(min(len(table), 2000), random_state=0)
        for _ in range(8):
            model = fit(table, rng.permutation(labels[table.index]))
            found.append([not drivers(model).empty, model.n_informative_ > 0])
    any_driver, any_axis = np.mean(found, axis=0)
    row = {
        "fits": len(found),
        "with any driver": f"{any_driver:.1%}",
        "with an informative axis": f"{any_axis:.1%}",
    }
    show(
        "Shuffled labels", "Eight shuffles of each table of the corpus, on up to 2,000 rows.", [row]
    )


def survey(rng, n_people, n_waves=1, intercept=0.0, correlation=0.0):
    """Ten columns, of which a switch, a number and a pair act. Also each row's probability."""
    common = rng.normal(size=(n_people, 1))
    latent = np.sqrt(correlation) * common + np.sqrt(1 - correlation) * rng.normal(
        size=(n_people, 10)
    )
    table = pd.DataFrame(np.where(latent > 0, "yes", "no"), columns=[f"q{at}" for at in range(10)])
    table["q1"], table["q4"] = latent[:, 1].round(2), latent[:, 4].round(2)
    table["q5"] = np.array(list("abcd"))[np.digitize(latent[:, 5], [-0.7, 0, 0.7])]
    log_odds = (
        intercept
        + 0.5 * (latent[:, 0] > 0)
        + 0.3 * latent[:, 1]
        + 0.8 * (table["q2"] == table["q3"])
        - 0.65
    )
    table = table.loc[table.index.repeat(n_waves)]
    truth = expit(log_odds.to_numpy()).repeat(n_waves)
    return table, truth, rng.random(n_people).repeat(n_waves) < truth


def planted(options):
    settings = {
        "500 rows": {"n_people": 500},
        "2,000 rows": {"n_people": 2000},
        "2,000 rows, columns correlated by 0.5": {"n_people": 2000, "correlation": 0.5},
        "1,000 people, three waves": {"n_people": 1000, "n_waves": 3},
        "5,000 rows, a class of 3%": {"n_people": 5000, "intercept": -3.6},
    }
    rows = []
    for label, parameters in settings.items():
        rng, runs = np.random.default_rng(0), []
        for _ in range(30):
            table, _, labels = survey(rng, **parameters)
            model = fit(table, labels, groups=table.index if "n_waves" in parameters else None)
            found, answers = set(drivers(model).index), effects(model)
            sign = np.where(answers["class"], 1, -1)
            truth = sign * [
                {"yes": 0.125, "no": -0.125}[level] if column == "q0" else 0
                for column, level in answers.index
            ]
            known = ~answers.index.get_level_values(0).isin(["q1", "q2", "q3"])
            covered = ((answers["low"] <= truth) & (truth <= answers["high"]))[known].mean()
            new, probability, _ = survey(rng, **parameters | {"n_people": 1000})
            low, high = (end[:, 1] for end in model.predict_interval(new, 0.9))
            false = any(
                name not in ("q0", "q1", "q2", "q3") for term in found for name in term.split(" & ")
            )
            inside = np.mean((low <= probability) & (probability <= high))
            runs.append(["q0" in found, "q1" in found, "q2 & q3" in found, false, covered, inside])
        titles = ["switch", "number", "pair", "a false driver", "95% effects", "90% probabilities"]
        rows.append(
            {"table": label}
            | {t: f"{x:.0%}" for t, x in zip(titles, np.nanmean(runs, axis=0), strict=True)}
        )
    note = "Thirty fits each: how often each effect is a driver, then how often intervals cover."
    show("Planted effects", note, rows)


def intervals(options):
    rows = []
    for n_rows, n_classes in ((500, 3), (5_000, 3), (5_000, 8), (200_000, 3)):
        covered = []
        for seed in range(5 if n_rows < 100_000 else 1):
            population = block_model((6,) * 10, 5, 0.3, (1,) * n_classes, seed=seed)
            new, _ = population.sample(2000, seed=99)
            low, high = fit(*population.sample(n_rows, seed)).predict_interval(new, 0.9)
            covered.append(
                np.mean((low <= population.posterior(new)) & (population.posterior(new) <= high))
            )
        rows.append(
            {"rows": f"{n_rows:,}", "classes": n_classes, "covered": f"{np.mean(covered):.0%}"}
        )
    show("Intervals for probabilities", "90% intervals, in block models.", rows)


def sets(options):
    rng = np.random.default_rng(0)
    found = {"as they are": [], "in three waves, with groups": []}
    for _, _, path in corpus_tables(options.data):
        train, test, labels, truth = split(*read_labelled(path), 0)
        waves = np.arange(min(len(train), 1500)).repeat(3)
        repeated = train.iloc[waves].mask(rng.random((len(waves), train.shape[1])) < 0.03)
        models = fit(train, labels), fit(repeated, labels.iloc[waves], groups=waves)
        for coverages, model in zip(found.values(), models, strict=True):
            inside = model.predict_set(test, 0.9) & (truth.to_numpy()[:, None] == model.classes_)
            coverages.append([inside.any(axis=1).mean(), model.score(test, truth)])
    rows = []
    for label, coverages in found.items():
        coverage, accuracy = np.transpose(coverages)
        hard = coverage[accuracy < 0.9]
        rows.append({"tables": label, "mean coverage": f"{coverage.mean():.1%}"})
        rows[-1]["where accuracy is below 90%"] = (
            f"{hard.mean():.1%} ({hard.min():.1%} to {hard.max():.1%})"
        )
    show("Prediction sets", "90% sets on the test rows of the corpus.", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        run_sections(__doc__, [shuffled, planted, intervals, sets])
