import datetime as dt
import io
import json
import pickle
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import saved_models
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from catsphere import DensityMatrixClassifier, load, save
from catsphere.saving import format as saving
from catsphere.sphere import SphericalKMeans, TableSphere

FILES = sorted(saved_models.FOLDER.glob("v*/*.catsphere"))
CURRENT = saved_models.FOLDER / f"v{saving.FORMAT_VERSION}"


@pytest.fixture(scope="module")
def examples():
    return list(saved_models.examples())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.catsphere"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_permanent_file_gives_its_recorded_outputs(file):
    record = json.loads(file.with_name("expected.json").read_text())
    kind, expected = (record["models"][file.stem][key] for key in ("input", "outputs"))
    model = load(file)
    X = saved_models.from_json(kind, record["inputs"][kind])
    for method, wanted in expected.items():
        found = saved_models.to_json(getattr(model, method)(X))
        if method == "predict":
            assert found == wanted
        else:
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-7)


def test_fields_change_only_with_a_version_and_a_migration(examples):
    recorded = json.loads((CURRENT / "fields.json").read_text())
    assert saved_models.schema([model for _, model, _ in examples]) == recorded, (
        "Raise FORMAT_VERSION, add a migration, and run tests/saved_models.py."
    )
    assert sorted(saving.MIGRATIONS) == list(range(1, saving.FORMAT_VERSION))
    versions = {file.parent.name for file in FILES}
    assert versions == {f"v{n + 1}" for n in range(saving.FORMAT_VERSION)}


def test_permanent_files_hold_every_type():
    """Some types arise only from migrations, so each file is opened and described afresh."""
    text = "".join(json.dumps(saving.to_plain(load(file), [])) for file in FILES)
    assert [n for n in saving.RECORDS | saving.ESTIMATORS if f'"type": "{n}"' not in text] == []


def test_every_model_comes_back_identical(examples, path):
    inputs = saved_models.inputs()
    for name, model, kind in examples:
        save(model, path)
        first, loaded = path.read_bytes(), load(path)
        assert loaded.get_params() == model.get_params()
        before, after = (saved_models.outputs(m, inputs[kind]) for m in (model, loaded))
        for method in before:
            assert before[method].dtype == after[method].dtype, name
            assert np.array_equal(before[method], after[method]), (name, method)
        save(loaded, path)
        assert path.read_bytes() == first, name


def test_a_loaded_clustering_can_be_cut_again(examples, path):
    model = next(model for name, model, _ in examples if name == "kuramoto-local")
    save(model, path)
    assert np.array_equal(load(path).cut(2), model.cut(2))


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_a_resumed_stream_equals_an_unbroken_one(method, path):
    table, labels = saved_models.survey()
    table["paid"] = [Decimal("1.10"), dt.date(2024, 1, 1), b"x", 2.5] * 60
    table["seen"] = pd.date_range("2024", periods=240, tz="UTC")
    model = DensityMatrixClassifier(method=method).partial_fit(table[:100], labels[:100])
    save(model, path, resumable=True)
    one, other = (m.partial_fit(table[100:], labels[100:]) for m in (model, load(path)))
    assert np.array_equal(one.predict_proba(table), other.predict_proba(table))


def test_raw_rows_are_saved_only_on_request(path):
    table, labels = saved_models.survey()
    table["name"] = [f"person{row}" for row in range(len(table))]
    stream = DensityMatrixClassifier().partial_fit(table, labels)
    for model in (DensityMatrixClassifier().fit(table, labels), stream):
        save(model, path)
        assert b"person17" not in b"".join(members(path).values())
    save(stream, path, resumable=True)
    assert b"person17" in b"".join(members(path).values())


@pytest.mark.parametrize(
    "classes",
    [
        [True, False],
        [3, 2**60],
        [1.0, 2.0],
        ["é", "=1"],
        [dt.date(2024, 1, 1), dt.date(2025, 1, 1)],
    ],
)
def test_labels_keep_their_type(classes, path):
    table = saved_models.survey(40)[0]
    model = DensityMatrixClassifier(method="classic").fit(table, classes * 20)
    save(model, path)
    assert repr(load(path).predict(table)) == repr(model.predict(table))


def test_unusual_parameters(path):
    table = saved_models.survey(40)[0]
    vectors = saved_models.inputs()["vectors"]
    for categorical in (table.columns[3:], {"age"}, range(2), {3: True}):
        save(model := TableSphere(categorical).fit(table), path)
        assert np.array_equal(load(path).fit_transform(table), model.transform(table))
    save(model := SphericalKMeans(2, random_state=np.random.RandomState(1)).fit(vectors), path)
    assert load(path).random_state.rand() == model.random_state.rand()


def test_a_refused_save_leaves_the_old_file(path):
    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        save(DensityMatrixClassifier(), path)
    with pytest.raises(TypeError, match="got LogisticRegression"):
        save(LogisticRegression(), path)
    with pytest.raises(TypeError, match="is a function"):
        save(load(CURRENT / "kmeans.catsphere").set_params(tol=lambda: 0), path)
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"old")]


def test_damage_is_refused_or_harmless(path):
    whole, refused = (CURRENT / "kmeans.catsphere").read_bytes(), 0
    centers = load(CURRENT / "kmeans.catsphere").cluster_centers_
    flipped = [whole[:i] + bytes([b ^ 1 << i % 8]) + whole[i + 1 :] for i, b in enumerate(whole)]
    for data in flipped + [whole[:end] for end in range(0, len(whole), 37)]:
        path.write_bytes(data)
        try:
            assert np.array_equal(load(path).cluster_centers_, centers)  # a date, say, was hit
        except ValueError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (f'"version": {saving.FORMAT_VERSION}', '"version": 99', "newer format 99"),
        ('"format": "catsphere"', '"format": "other"', "not a catsphere model"),
        ('"type": "encoder"', '"type": "collections.Counter"', "unknown type"),
        ('"named"', '"called"', "wrong fields"),
        ('"n_jobs"', '"__class__"', "damaged"),
        ('"value": 0}', '"value": 9999}', "damaged"),
        ("{", "[", "damaged"),
    ],
)
def test_an_edited_file_names_its_fault(old, new, cause, path):
    contents = members(CURRENT / "table-sphere.catsphere")
    rewrite(path, {**contents, "model.json": contents["model.json"].decode().replace(old, new, 1)})
    with pytest.raises(ValueError, match=rf"model\.catsphere.*{cause}"):
        load(path)


def test_foreign_files_and_pickles_are_refused(path):
    path.write_bytes(pickle.dumps(SphericalKMeans()))
    with pytest.raises(ValueError, match="not a catsphere model"):
        load(path)
    rewrite(path, {"sheet.xml": ""})
    with pytest.raises(ValueError, match="not a catsphere model"):
        load(path)
    np.save(pickled := io.BytesIO(), np.array([{}]))
    rewrite(path, {**members(CURRENT / "kmeans.catsphere"), "arrays/0.npy": pickled.getvalue()})
    with pytest.raises(ValueError, match="allow_pickle"):
        load(path)


def test_migrations_run_in_order(monkeypatch):
    def widen(state):
        return "SphericalKMeans", {**state, "n_init": state["n_init"] + 1}

    def double(state):
        return "SphericalKMeans", {**state, "n_init": state["n_init"] * 2}

    now = saving.FORMAT_VERSION
    monkeypatch.setattr(saving, "FORMAT_VERSION", now + 2)
    monkeypatch.setattr(
        saving,
        "MIGRATIONS",
        {now: {"SphericalKMeans": widen}, now + 1: {"SphericalKMeans": double}},
    )
    assert load(CURRENT / "kmeans.catsphere").n_init == 22
