"""Tables as people really have them."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.metrics import log_loss

from catsphere import DensityMatrixClassifier
from catsphere.datasets import load_vote
from catsphere.files.reading import read_table


@pytest.fixture(params=["adaptive", "classic"])
def fit(request):
    def fit(X, y, sample_weight=None, **parameters):
        model = DensityMatrixClassifier(method=request.param, **parameters)
        return model.fit(X, y, sample_weight)

    return fit


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def column(values, dtype=object):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


def one_class_each(values, dtype=object):
    """A column in which each value has a class of its own."""
    return column(list(values) * 20, dtype), np.tile(np.arange(len(values)), 20)


def test_an_unseen_value_is_no_evidence_and_is_listed(fit):
    model = fit(*one_class_each(["tea", "milk"]))
    new = column(["cola", "tea", "milk", "tea", "cola"])
    assert_allclose(model.class_scores(new)[0], model.explain(new).loc[0, "(baseline)"])
    assert_allclose(model.predict_proba(new)[0], 0.5, atol=0.02)
    assert model.unseen(new).to_numpy().tolist() == [["x", "cola", 2]]
    with pytest.warns(UserWarning, match="'x'.*67%"):
        model.predict(column(["cola", "cola", "tea"]))


def test_every_blank_is_one_level_apart_from_its_names(fit):
    model = fit(*one_class_each([None, "NA", "None", "x"]))
    assert model.predict(column([None, np.nan, pd.NA, pd.NaT, "", " "])).tolist() == [0] * 6
    assert model.predict(pl.DataFrame({"x": [None, "NA", "None", "x"]})).tolist() == [0, 1, 2, 3]
    assert model.predict(pl.DataFrame({"x": [np.nan, None]})).tolist() == [0, 0]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_every_library_gives_the_same_model(fit):
    votes, party = load_vote()
    backwards = pd.CategoricalDtype(sorted(votes.iloc[:, 0].dropna().unique(), reverse=True))
    forms = [
        votes.astype(object),
        votes.astype("string"),
        votes.astype("category"),
        votes.astype(backwards),
        votes.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(votes),
        pl.from_pandas(votes).cast(pl.Categorical),
        pa.Table.from_pandas(votes),
        pa.Table.from_pandas(votes.astype(backwards)),
        votes.to_numpy(),
        votes.fillna("").to_numpy().astype(str),
        votes.to_numpy().tolist(),
        votes.to_dict("list"),
        votes.to_dict("records"),
    ]
    reference = fit(votes, party)
    expected = reference.predict_proba(votes)
    for form, other in zip(forms, np.roll(np.arange(len(forms)), 5), strict=True):
        assert_allclose(reference.predict_proba(form), expected)
        assert_allclose(fit(form, party).predict_proba(forms[other]), expected)


@pytest.mark.parametrize("wrap", [list, np.array, pl.Series, pa.array, pd.Categorical])
def test_labels_come_from_any_library(wrap):
    votes, party = load_vote()
    expected = DensityMatrixClassifier(method="classic").fit(votes, party).predict(votes)
    model = DensityMatrixClassifier(method="classic").fit(votes, wrap(party.tolist()))
    assert_array_equal(model.predict(votes), expected)


def test_one_row_may_be_a_dict(fit):
    assert fit(*one_class_each(["tea", "milk"])).predict({"x": "milk"}).tolist() == [1]


def test_likely_slips_in_labels_and_weights_give_warnings(fit):
    table = column(["a", "b"] * 50)
    with pytest.warns(UserWarning, match=r"separate classes: \['no', 'no '\]"):
        fit(table, ["yes", "no", "yes", "no "] * 25)
    with pytest.warns(UserWarning, match="100 rows are worth about 1"):
        fit(table, [0, 1] * 50, [9999] + [1] * 99, weight_type="sampling")


def test_two_groups_are_too_few():
    with pytest.raises(ValueError, match="groups has only 2"):
        DensityMatrixClassifier().fit(column(["a", "b"] * 4), [0, 1] * 4, groups=[7, 7, 9, 9] * 2)


def test_a_number_matches_its_text(fit):
    model = fit(*one_class_each(["5", "10+", "01", "1"]))
    assert model.predict(column([5, 1], int)).tolist() == [0, 3]
    assert model.predict(column([5, 1, np.nan], float))[:2].tolist() == [0, 3]
    assert model.predict(column(["01", "1", "5.0"])).tolist() == [2, 3, 0]


@pytest.mark.parametrize("answers", [["$5", "$1,200.50", "$2,000+"], ["1,2", "3", "1,2,3"]])
def test_a_level_matches_in_a_file_where_its_column_is_numbers(fit, answers):
    def read(cells):
        return read_table("\n".join(["x,y", *(f'"{cell}",k' for cell in cells)]).encode())

    with_text, numbers_only = read(answers * 20), read(answers[:2] * 20)
    assert pd.api.types.is_numeric_dtype(numbers_only["x"])
    assert fit(with_text, [0, 1, 2] * 20).unseen(numbers_only).empty
    assert fit(numbers_only, [0, 1] * 20).unseen(with_text)["value"].tolist() == answers[2:]


@pytest.mark.parametrize("decimals", [0, 1])
def test_ages_may_come_back_as_text(fit, rng, decimals):
    ages = rng.uniform(18, 80, 600).round(decimals)
    ages[::17] = np.nan
    model = fit(column(ages, float), ages > 50)
    texts = column(["" if np.isnan(age) else str(age) for age in ages])
    expected = model.predict_proba(column(ages, float))
    assert_allclose(model.predict_proba(texts), expected)
    assert_allclose(model.predict_proba(column(ages, np.float32)), expected)
    assert_allclose(fit(texts, ages > 50).predict_proba(texts), expected)


def test_spaces_unicode_form_and_case_do_not_matter(fit):
    model = fit(*one_class_each(["Yes", "No", "caf\u00e9"]))
    new = column(["YES ", " no", "cafe\u0301", "\u00a0Yes"])
    assert model.predict(new).tolist() == [0, 1, 2, 0]
    assert model.unseen(new).empty


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["Yes", "yes"]])
def test_levels_that_differ_by_case_stay_apart_with_one_warning(fit, levels):
    with pytest.warns(UserWarning, match=f"column 'x'.*{levels[0]}.*{levels[1]}") as caught:
        model = fit(*one_class_each(levels))
    assert len(caught) == 1
    assert model.predict(column(levels)).tolist() == list(range(len(levels)))
    assert len(model.unseen(column(["aA", "YES"]))) == 2


def test_columns_match_by_name(fit):
    votes, party = load_vote()
    model = fit(votes, party)
    moved = votes.iloc[:, ::-1].assign(id=range(len(votes)))
    assert_array_equal(model.predict_proba(moved), model.predict_proba(votes))
    with pytest.raises(ValueError, match=votes.columns[3]):
        model.predict(votes.drop(columns=votes.columns[3]))


def test_blank_constant_and_id_columns_are_harmless():
    votes, party = load_vote()
    order = np.argsort(party.to_numpy(), kind="stable")  # so that the row number tells the class
    votes, party = votes.iloc[order], party.iloc[order]
    useless = {
        "blank": None,
        "constant": "k",
        "number": range(len(votes)),
        "name": [f"p{i}" for i in range(len(votes))],
    }
    plain = DensityMatrixClassifier().fit(votes, party)
    padded = DensityMatrixClassifier().fit(votes.assign(**useless), party)
    assert (padded.columns_.loc[list(useless), "importance"] == 0).all()
    assert_allclose(padded.predict_proba(votes.assign(**useless)), plain.predict_proba(votes))
    without_ids = votes.assign(blank=None, constant="k")
    assert_allclose(padded.predict_proba(without_ids), plain.predict_proba(votes))


def test_random_labels_give_the_priors(rng):
    table = pd.DataFrame(rng.integers(5, size=(3000, 10))).assign(id=range(3000))
    labels = rng.random(3000) < 0.3
    model = DensityMatrixClassifier().fit(table[:2000], labels[:2000])
    assert np.abs(model.predict_proba(table)[:, 1] - 0.3).mean() < 0.03
    assert model.score(table[2000:], labels[2000:]) == pytest.approx(0.7, abs=0.03)


def test_each_kind_of_column_is_used(rng):
    n_rows = 1500
    ages = np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 90, n_rows))
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=n_rows), "D")
    shops = rng.integers(10**8, 10**9, 40)
    table = pd.DataFrame(
        {
            "likert": rng.choice([1, 3, 5], n_rows),
            "flag": rng.random(n_rows) < 0.5,
            "shop": rng.choice(shops, n_rows),
            "age": ages,
            "day": days,
        }
    )
    rules = [
        ("likert", table["likert"] == 3),
        ("flag", table["flag"]),
        ("shop", table["shop"].isin(shops[::2])),
        ("age", np.isnan(ages) | (ages > 60)),
        ("day", days > "2021-03-01"),
        ("day", days.day_of_week >= 5),
    ]
    for name, labels in rules:
        model = DensityMatrixClassifier().fit(table[:1000], labels[:1000])
        assert model.score(table[1000:], labels[1000:]) > 0.97, name
        assert model.columns_["importance"].idxmax() == name
    assert "weekday" in {binning.kind for binning in model.embedding_.encoder.binnings}


def test_categorical_overrides_the_reading(fit, rng):
    table = pd.DataFrame({"a": rng.integers(40, size=400) / 4, "b": rng.integers(8, size=400)})
    model = fit(table, table["a"] > 5, categorical={"a": True, "b": False})
    assert model.columns_.loc["a", "read as"] == "category (40 levels)"
    assert "category" not in model.columns_.loc["b", "read as"]
    with pytest.raises(ValueError, match="'c', which is not a column"):
        fit(table, table["a"] > 5, categorical=["c"])


def test_skewed_and_tied_numbers_keep_their_information(fit, rng):
    claims = np.where(rng.random(4000) < 0.92, 0, rng.lognormal(5, 3, 4000))
    labels = np.digitize(claims, [1e-9, 150])
    model = fit(column(claims[:3000], float), labels[:3000])
    assert model.score(column(claims[3000:], float), labels[3000:]) > 0.99


@pytest.mark.parametrize("n_people", [4, 200])
def test_repeated_respondents_give_no_false_confidence(rng, n_people):
    people = pd.DataFrame(rng.integers(6, size=(n_people + 500, 8)))
    labels = np.arange(len(people)) % 2
    waves = np.repeat(np.arange(n_people), 3)
    model = DensityMatrixClassifier().fit(people.iloc[waves], labels[waves], groups=waves)
    assert log_loss(labels[n_people:], model.predict_proba(people[n_people:])) < np.log(2) + 0.03


def test_weights_count_in_proportion(fit):
    table = column(["a"] * 300)
    labels = np.tile(["two", "one", "none"], 100)
    model = fit(table, labels, np.tile([2, 1, 0], 100), weight_type="sampling")
    assert model.classes_.tolist() == ["one", "two"]
    assert_allclose(model.predict_proba(table[:1]), [[1 / 3, 2 / 3]], atol=1e-3)


def test_weight_zero_is_no_row_and_the_unit_is_nothing(fit, rng):
    votes, party = load_vote()
    weights = rng.choice([0, 0.7, 1, 2.3], len(votes))
    expected = fit(votes, party, weights).predict_proba(votes)
    kept = weights > 0
    assert_allclose(fit(votes[kept], party[kept], weights[kept]).predict_proba(votes), expected)
    assert_allclose(fit(votes, party, 3170 * weights).predict_proba(votes), expected)


@pytest.mark.parametrize(("weight", "cause"), [(-1, "negative"), (np.nan, "NaN"), (np.inf, "inf")])
def test_bad_weights_are_named(fit, weight, cause):
    with pytest.raises(ValueError, match=f"{cause}.* row 1"):
        fit(column(["a", "b", "a"]), [0, 1, 0], [1, weight, 1])


def test_one_class_and_a_class_of_one_row(fit):
    table = column(["a", "b"] * 10 + ["c"])
    assert_array_equal(fit(table, ["only"] * 21).predict_proba(table), np.ones((21, 1)))
    model = fit(table, [0, 1] * 10 + [2])
    assert model.predict(table)[:2].tolist() == [0, 1]
    assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    assert fit(table[:1], ["only"]).predict(table[:1]).tolist() == ["only"]


@pytest.mark.parametrize(
    ("table", "labels", "cause"),
    [
        (column(["a", "b", "a"]), ["p", None, "q"], "y is missing.* row 1"),
        (column(["a", "b", "a"]), [0, np.nan, 1], "y is missing.* row 1"),
        (column(["a", "b", "a"]), [0.3, 1.7, 2.2], "continuous"),
        (column(["a"] * 100), np.arange(100) * 977, "continuous"),
        (column(["a", "b", "a"]), [0, 1], "3 rows but y has 2"),
        (column(["a", "b", "a"]), "x", "pass the column itself"),
        (column([]), [], "no rows"),
        (pd.DataFrame(index=range(2)), [0, 1], "no columns"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1], r"repeated: \['a'\]"),
        (np.array(["a", "b"]), [0, 1], "Reshape"),
        (column(["a"] * 1001), [f"c{i}" for i in range(1001)], "1,001 classes; the limit"),
        (np.zeros((2, 20_001)), [0, 1], "20,001 columns; the limit"),
        (np.broadcast_to(0, (10**9, 3)), [0], "3,000,000,000 cells; the limit"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model(fit, table, labels, cause):
    good, classes = one_class_each(["tea", "milk"])
    model = fit(good, classes)
    with pytest.raises(ValueError, match=cause):
        model.fit(table, labels)
    assert_array_equal(model.predict(good), classes)


@pytest.mark.parametrize(
    "parameters",
    [
        {"method": "fast"},
        {"operator": "x"},
        {"rule": "MAP"},
        {"bandwidth": 0},
        {"bandwidth": "silverman"},
        {"kde": None},
        {"n_components": 0},
        {"n_components": 1.5},
        {"n_jobs": 0},
        {"categorical": "x"},
        {"threshold": 1},
        {"ordered": "yes"},
        {"weight_type": "counts"},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        DensityMatrixClassifier(**parameters).fit(*one_class_each(["a", "b"]))


def test_nested_cells_are_named(fit):
    with pytest.raises(TypeError, match="Column 'x' holds nested"):
        fit(column([["a"], ["b"]]), [0, 1])


@pytest.mark.parametrize("bandwidth", [1e-4, 0.02])
def test_a_far_query_equals_a_direct_log_sum_exp(bandwidth):
    votes, party = load_vote()
    model = DensityMatrixClassifier(method="classic", bandwidth=bandwidth).fit(votes, party)
    far = pd.DataFrame("abstained", range(1), votes.columns)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        chances, point = model.predict_proba(far), model.transform(far)
    exponents = -cdist(point, model.transform(votes), "sqeuclidean")[0] / (2 * bandwidth**2)
    direct = softmax([logsumexp(exponents[party == name]) for name in model.classes_])
    assert_allclose(chances[0], direct, rtol=1e-6, atol=1e-200)
