"""Write the permanent files of the current format version: `python tests/saved_models.py`.

Each version's folder holds a small model of every kind, the outputs that it must keep giving, and
the fields of every saved type. The folder of a released version is never written again.
"""

import argparse
import json
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding, KuramotoClustering, save
from catsphere.datasets import make_vmf_mixture
from catsphere.saving.format import ESTIMATORS, FORMAT_VERSION, RECORDS
from catsphere.sphere import SphericalKMeans, TableSegments, TableSphere, VonMisesFisherMixture

FOLDER = Path(__file__).with_name("saved")
METHODS = ("predict", "predict_proba", "transform", "class_scores", "outlier_score")


def survey(n_rows=240):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "drink": rng.choice(np.array(["tea", "café", "NA", None]), n_rows),
            "pet": rng.choice(["cat", "dog"], n_rows),
            "town": rng.choice(["01", "1"], n_rows),
            "age": rng.integers(18, 80, n_rows),
            "joined": (np.datetime64("2024-01-01") + rng.integers(0, 300, n_rows)).astype(str),
        }
    )
    odd = (table["pet"] == "cat") ^ (table["town"] == "1")
    score = 2 * odd + (table["drink"] == "tea") + (table["age"] > 50) + rng.normal(0, 0.4, n_rows)
    return table, np.array(["low", "mid", "high"])[np.digitize(score, [1, 2.5])]


def form(n_rows=120):
    """A table with every kind of column, as text."""
    rng = np.random.default_rng(0)
    minutes = rng.integers(1440, size=n_rows)
    return pd.DataFrame(
        {
            "email": [f"p{row}@example.org" for row in range(n_rows)],
            "rate": [*(f"{rate}%" for rate in rng.integers(5, 60, n_rows - 1)), "ask me"],
            "woke": [f"{n // 60}:{n % 60:02}" for n in minutes],
            "wait": [f"{n // 60}h {n % 60}m" for n in rng.permutation(minutes)],
            "habit": rng.choice(["never", "rarely", "often"], n_rows),
            "travel": rng.choice(["Bus", "Bike", "Bus, Bike", "Bike, Walk", "Walk"], n_rows),
            "section": rng.choice(["3.1", "3.9", "3.10"], n_rows),
            "note": [f"the {rng.choice(['bus', 'road'])} was late by {n}" for n in minutes],
        }
    )


def examples():
    """Each model's name, the fitted model, and the kind of input that it takes."""
    table, labels = survey()
    words = inputs()["words"]
    vectors = make_vmf_mixture((40, 40, 40), n_noise=4)[0]
    topics = np.arange(words.shape[0]) % 3
    for method in ("adaptive", "classic"):
        for name, kind in (
            ("classifier", DensityMatrixClassifier),
            ("embedding", DensityMatrixEmbedding),
        ):
            yield f"{name}-{method}", kind(method=method).fit(table, labels), "table"
        yield f"words-{method}", DensityMatrixClassifier(method=method).fit(words, topics), "words"
        stream = DensityMatrixClassifier(method=method).partial_fit(table[:100], labels[:100])
        yield f"stream-{method}", stream.partial_fit(table[100:], labels[100:]), "table"
    compressed = DensityMatrixClassifier(1, method="classic", kde="compressed", bandwidth=0.01)
    yield "classifier-compressed", compressed.fit(table, labels), "table"
    every_kind = form()
    score = sum(every_kind[name].rank(pct=True) for name in every_kind.columns[1:])
    yield "every-kind", DensityMatrixClassifier().fit(every_kind, score > 3.5), "form"
    yield "every-kind-sphere", TableSphere().fit(every_kind), "form"
    scale = pd.Categorical(labels, ["low", "mid", "high"], ordered=True)
    constrained = DensityMatrixClassifier(threshold=0.2, monotone={"age": 1})
    yield "ordered-monotone", constrained.fit(table, scale), "table"
    yield "kuramoto-local", KuramotoClustering().fit(vectors), "vectors"
    yield "kuramoto-global", KuramotoClustering("global").fit(vectors), "vectors"
    yield "kuramoto-sparse", KuramotoClustering().fit(words), "words"
    yield "kmeans", SphericalKMeans(3).fit(vectors), "vectors"
    yield "mixture", VonMisesFisherMixture(3).fit(vectors), "vectors"
    yield "table-segments", TableSegments().fit(table[labels != "mid"]), "table"
    yield "table-sphere", TableSphere(categorical={"age": False}).fit(table), "table"


def inputs():
    table = survey()[0].head(12)
    table.loc[0, "drink"] = "cola"
    own_words = np.arange(60)[:, None] % 3 == np.arange(15) % 3
    words = np.random.default_rng(0).poisson(0.3 + 3 * own_words)
    vectors = make_vmf_mixture((4, 4, 4), n_noise=2)[0]
    return {
        "table": table,
        "words": sparse.csr_array(words),
        "vectors": vectors,
        "form": form()[-6:],
    }


def to_json(data):
    if isinstance(data, pd.DataFrame):
        return json.loads(data.to_json(orient="records"))
    return (data.toarray() if sparse.issparse(data) else data).tolist()


def from_json(kind, data):
    return {"words": sparse.csr_array, "vectors": np.array}.get(kind, pd.DataFrame)(data)


def outputs(model, X):
    return {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}


def schema(models):
    """The fields of each record, and each estimator's parameters and fitted attributes."""
    found = {name: sorted(field.name for field in fields(kind)) for name, kind in RECORDS.items()}
    for name, kind in ESTIMATORS.items():
        found[name] = sorted({key for m in models if type(m) is kind for key in vars(m)})
    return found


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    made, given = list(examples()), inputs()
    expected = {}
    for name, model, kind in made:
        save(model, folder / f"{name}.catsphere", resumable=True)
        results = {key: to_json(found) for key, found in outputs(model, given[kind]).items()}
        expected[name] = {"input": kind, "outputs": results}
    record = {"inputs": {kind: to_json(data) for kind, data in given.items()}, "models": expected}
    (folder / "expected.json").write_text(json.dumps(record) + "\n")
    described = schema([model for _, model, _ in made])
    (folder / "fields.json").write_text(json.dumps(described, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unreleased", action="store_true", help="replace this version's files")
    folder = FOLDER / f"v{FORMAT_VERSION}"
    if not parser.parse_args().unreleased and folder.exists():
        sys.exit(
            f"{folder} exists. Raise FORMAT_VERSION, or pass --unreleased if it never shipped."
        )
    write(folder)
