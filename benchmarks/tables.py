"""The quality of the default classifier, beside its peers. Prints Markdown.

    python benchmarks/tables.py [--data DIR] [--catboost] [--cache DIR] [SECTION ...]

DIR holds tables/ and directions/. Without it the tables come from OpenML, which lacks gss, churn
and the BANKING77 texts. The peers need the extra `bench`; CatBoost takes a long time.
"""

import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import MEASUREMENTS, OPENML, SURVEYS, load_table, run_sections, show, split
from joblib import Memory
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from catsphere import DensityMatrixClassifier
from catsphere.categorical.adaptive.interactions import Recipe
from catsphere.datasets import block_model
from catsphere.schema.encoder import fit_encoder


def category_columns(name, table):
    """The peers are told that amazon's integers are ids. catsphere is not."""
    return [c for c in table if name == "amazon" or not pd.api.types.is_numeric_dtype(table[c])]


def logistic(name, train, test, labels):
    encoder, codes = fit_encoder(train, category_columns(name, train), n_jobs=1)
    one_hot = OneHotEncoder(handle_unknown="ignore").fit(codes.T)
    model = LogisticRegression(max_iter=1000).fit(one_hot.transform(codes.T), labels)
    return model.predict_proba(one_hot.transform(encoder.encode(test, n_jobs=1).T))


def linear(name, train, test, labels):
    """Logistic regression on the numbers themselves, as one would treat measurements."""
    both = pd.get_dummies(pd.concat([train, test]))
    model = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss"))
    return model.fit(both[: len(train)], labels).predict_proba(both[len(train) :])


def lightgbm(name, train, test, labels):
    from lightgbm import LGBMClassifier

    both = pd.concat([train, test]).astype(dict.fromkeys(category_columns(name, train), "category"))
    model = LGBMClassifier(verbose=-1, n_jobs=1).fit(both[: len(train)], labels)
    return model.predict_proba(both[len(train) :])


def catboost(name, train, test, labels):
    from catboost import CatBoostClassifier

    columns = category_columns(name, train)
    train, test = (t.assign(**{c: t[c].map(str) for c in columns}) for t in (train, test))
    model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit(train, labels, cat_features=columns).predict_proba(test)


def default(name, train, test, labels):
    return DensityMatrixClassifier(n_jobs=1).fit(train, labels).predict_proba(test)


def classic(name, train, test, labels):
    binned = {c: False for c in train if train[c].nunique() > 16}
    binned = {c: False for c in binned if c not in category_columns(name, train)}
    model = DensityMatrixClassifier(method="classic", categorical=binned, n_jobs=1)
    return model.fit(train, labels).predict_proba(test)


def evaluate(method, name, data):
    """Accuracy, log-loss and CPU seconds: the mean of three splits, or one for a long table."""
    table, all_labels = load_table(name, data)
    results = []
    for seed in range(3 if len(table) < 5000 else 1):
        train, test, labels, truth = split(table, all_labels, seed)
        start = time.process_time()
        chances = method(name, train, test, labels)
        seconds, classes = time.process_time() - start, np.unique(labels)
        accuracy = np.mean(classes[chances.argmax(axis=1)] == truth)
        results.append([accuracy, log_loss(truth, chances, labels=classes), seconds])
    return np.mean(results, axis=0)


def names(options):
    return [*OPENML, *(["gss", "churn"] if options.data else [])]


def peer_results(tables, regression, options):
    peers = {"LightGBM": lightgbm, "logistic": regression}
    peers |= {"CatBoost": catboost} if options.catboost else {}
    remembered = Memory(options.cache, verbose=0).cache(evaluate)
    return {
        (label, name): remembered(method, name, options.data)
        for label, method in peers.items()
        for name in tables
        if (label, name) != ("CatBoost", "soybean")  # far too slow with so many classes
    }


def quality(options):
    compare(names(options), logistic, options)


def further(options):
    compare(list(SURVEYS), logistic, options)


def measurements(options):
    compare(list(MEASUREMENTS), linear, options)


def compare(tables, regression, options):
    results = peer_results(tables, regression, options)
    for label, method in {"catsphere": default, "classic": classic}.items():
        evaluate(method, "car", options.data)  # compiles the kernels
        results |= {(label, name): evaluate(method, name, options.data) for name in tables}
    methods = ["catsphere", *dict.fromkeys(m for m, _ in results if m != "catsphere")]
    subsets = {name: [name] for name in tables} | {"**mean**": tables}
    if options.catboost and "soybean" in tables:
        subsets["**mean without soybean**"] = [name for name in tables if name != "soybean"]
    scores, times = [], []
    for title, subset in subsets.items():
        means = {
            method: np.mean([results[method, name] for name in subset], axis=0)
            for method in methods
            if all((method, name) in results for name in subset)
        }
        digits = 3 if len(subset) == 1 else 4
        cells = {m: f"{acc:.{digits}f} / {loss:.{digits}f}" for m, (acc, loss, _) in means.items()}
        behind = max(means[m][0] for m in means if m != "classic") - means["catsphere"][0]
        scores.append({"table": title, **cells, "behind": f"{100 * behind:.1f}"})
        ours = means["catsphere"][2]
        ratios = {m: f"{mean[2] / ours:.2f}×" for m, mean in means.items() if m != "catsphere"}
        times.append({"table": title, "catsphere": f"{ours:.2f} s", **ratios})
    show("Accuracy / log-loss", "Default settings; 70/30 stratified splits.", scores)
    show("Time on the same tables", "CPU time to fit and score, as a multiple of ours.", times)


def ablation(options):
    class Altered(DensityMatrixClassifier):
        recipe, corrected = Recipe(), True

        def _settings(self):
            return replace(super()._settings(), recipe=self.recipe)

        def _state(self, fit):
            state = super()._state(fit)
            if not self.corrected:
                state["density_"] = replace(state["density_"], strength=1e12)
            return state

    def altered(corrected=True, **changes):
        def method(name, train, test, labels):
            model = Altered(n_jobs=1)
            model.recipe, model.corrected = Recipe(**changes), corrected
            return model.fit(train, labels).predict_proba(test)

        return method

    variants = {
        "everything": altered(),
        "without leaving rows out": altered(leave_out=False),
        "without interactions": altered(max_order=1),
        "without interactions or learned weights": altered(max_order=1, learn_weights=False),
        "without added terms": altered(added_terms=False),
        "without logarithms": altered(logs=False),
        "one search, not four": altered(max_searches=1),
        "one reading of each number": altered(resolutions=False),
        "without the kernel density": altered(corrected=False),
    }
    rows, full = [], None
    for label, method in variants.items():
        results = np.array([evaluate(method, name, options.data) for name in names(options)])
        full = results if full is None else full
        worst = np.argmax(results[:, 1] - full[:, 1])
        rows.append({"variant": label, "accuracy": f"{results[:, 0].mean():.4f}"})
        rows[-1]["log-loss"] = f"{results[:, 1].mean():.4f}"
        if results is not full:
            rows[-1]["hurts most"] = f"{names(options)[worst]}: +{(results - full)[worst, 1]:.3f}"
    show("What each ingredient is worth", "Means over the same tables and splits.", rows)


def bayes(options):
    settings = {f"S1, δ = {d}": ({"separation": d}, 5000) for d in (0.2, 0.4, 0.6, 0.8, 1)}
    for times in (1, 8):
        levels = [5] * 10 + [5 * times] * 5
        settings[f"S2, ×{times}"] = ({"levels": levels}, 4000)
    for extra in (0, 30):
        settings[f"S3, {extra} noise columns"] = ({"levels": [6] * 15, "n_noise": extra}, 4000)
    rows = []
    for label, (parameters, n_rows) in settings.items():
        scores = []
        for seed in range(5):
            population = block_model(**parameters, seed=seed)
            train, test, labels, truth = split(*population.sample(n_rows, seed), seed)
            ours = DensityMatrixClassifier().fit(train, labels).score(test, truth)
            scores.append([ours, np.mean(population.posterior(test).argmax(axis=1) == truth)])
        ours, best = np.mean(scores, axis=0)
        rows.append({"setting": label, "catsphere": f"{ours:.3f}", "Bayes rule": f"{best:.3f}"})
    show("Against the Bayes rule", "Test accuracy; the mean of five seeds.", rows)


def imbalance(options):
    train, test, labels, truth = split(*load_table("amazon", options.data), 0)
    rows = []
    for method in ("adaptive", "classic"):
        model = DensityMatrixClassifier(method=method, rule="ml").fit(train, labels)
        score = balanced_accuracy_score(truth, model.predict(test))
        rows.append({"method": method, "balanced accuracy": f"{score:.3f}"})
    show("A rare class", 'amazon (6% denied), with `rule="ml"`.', rows)


def text(options):
    if options.data is None:
        return
    corpus = pd.read_csv(options.data / "directions" / "banking77_text.csv.gz")
    train, test, labels, truth = split(corpus["text"], corpus["category"], 0)
    words = CountVectorizer().fit(train)
    models = {
        "catsphere": DensityMatrixClassifier(),
        "catsphere, classic, all axes": DensityMatrixClassifier(77, method="classic"),
        "MultinomialNB": MultinomialNB(),
        "logistic regression": LogisticRegression(max_iter=1000),
    }
    rows = []
    for label, model in models.items():
        start = time.process_time()
        chances = model.fit(words.transform(train), labels).predict_proba(words.transform(test))
        accuracy = np.mean(model.classes_[chances.argmax(axis=1)] == truth)
        rows.append({"model": label, "accuracy": f"{accuracy:.3f}"})
        rows[-1]["log-loss"] = f"{log_loss(truth, chances):.3f}"
        rows[-1]["CPU time"] = f"{time.process_time() - start:.1f} s"
    show("Text", "BANKING77 (77 intents) after `CountVectorizer()`; a 70/30 split.", rows)


if __name__ == "__main__":
    flags = {
        "--catboost": {"action": "store_true"},
        "--cache": {"type": Path, "help": "keep the peers' results here"},
    }
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        run_sections(
            __doc__, [quality, further, measurements, bayes, imbalance, text, ablation], flags
        )
