"""Segments of a table."""

import pickle
import warnings
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import check_estimator

from catsphere import KuramotoClustering, TableSegments, load, save
from catsphere.datasets import load_soybean, load_vote, load_youth_risk
from catsphere.runtime import collect_cautions
from catsphere.segments.latent_classes import expect, maximize, tilt
from catsphere.sphere import TableSphere, describe_segments, from_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def planted(rng, n_rows=1200, n_columns=8, n_groups=3, typical=0.75):
    groups = rng.integers(n_groups, size=n_rows)
    noise = rng.integers(n_groups, size=(n_rows, n_columns))
    codes = np.where(rng.random(noise.shape) < typical, groups[:, None], noise)
    return pd.DataFrame(np.array(list("abcdefgh"))[codes]).add_prefix("q"), groups


def people(rng, n_rows):
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], n_rows),
            "region": rng.choice(["north", "south", "east", "west"], n_rows),
            "age": rng.integers(18, 80, n_rows),
            "income": rng.lognormal(10, 0.6, n_rows).round(2),
        }
    )


@given(st.integers(0, 10_000))
def test_the_e_step_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(7, size=(20, 3)).astype(np.uint32)
    shares = rng.dirichlet([1] * 3)
    ratios = rng.normal(0, 9, (7, 3))
    joint = np.log(shares) + ratios[levels].sum(axis=1)
    expected = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    probabilities, log_likelihoods = expect(levels, shares, ratios)
    assert np.allclose(probabilities, expected)
    assert np.allclose(log_likelihoods, logsumexp(joint, axis=1))


def test_a_tilt_matches_the_moments_of_all_but_the_most_extreme_classes(rng):
    errors = []
    for _ in range(2000):
        size, rows = rng.integers(4, 17), 10 ** rng.uniform(0, 5)
        overall = rng.dirichlet(np.full(size, 0.7)) * 0.99 + 0.01 / size
        target = (rows * rng.dirichlet(np.full(size, 0.1)) + overall) / (rows + 1)
        ranks = np.linspace(-1, 1, size)
        ratios = np.log(tilt(target, overall, ranks) / overall)
        powers = ranks ** np.arange(3)[:, None]
        errors.append(abs(powers @ (overall * np.exp(ratios) - target)).max())
        assert np.isclose(overall @ np.exp(ratios), 1) and target @ ratios >= 0
    assert np.quantile(errors, 0.95) < 2e-3


def test_each_column_takes_the_simplest_law_that_pays():
    flat, slope = np.full(5, 100.0), np.array([20.0, 50, 100, 150, 180])
    jagged = np.array([180.0, 20, 180, 20, 100])
    counts = np.vstack([*(np.column_stack([c, 200 - c]) for c in (flat, slope, jagged)), [0, 0]])
    ranks = np.tile(np.linspace(-1, 1, 5), 3)
    ratios, cost = maximize(counts, np.arange(0, 16, 5), np.full(15, 0.2), ranks, 3.0, 0.0)
    assert cost == 3 * (0 + 2 + 4)
    assert not ratios[:5].any()
    assert np.allclose(np.diff(ratios[5:10], 3, axis=0), 0)
    assert np.allclose(np.exp(ratios[10:15]), (counts[10:15] + 0.2) / 501 / 0.2)


@pytest.mark.parametrize("n_rows", [60, 500, 3000, 30_000])
def test_unrelated_columns_are_one_segment(rng, n_rows):
    model = TableSegments().fit(table := people(rng, n_rows))
    assert model.n_segments_ == 1 and not model.columns_["used"].any()
    assert np.array_equal(model.predict_proba(table[:3]), np.ones((3, 1)))
    assert np.array_equal(model.transform(table[:3]), np.zeros((3, 1)))
    assert model.category_coordinates(table).empty


@pytest.mark.parametrize("n_rows", [400, 2000, 30_000])
def test_an_unrelated_income_does_not_split_three_groups(rng, n_rows):
    table, groups = planted(rng, n_rows, 4, typical=0.8)
    model = TableSegments().fit(table.assign(income=rng.lognormal(10, 0.6, n_rows)))
    assert model.n_segments_ == 3 and ari(groups, model.labels_) > 0.85
    assert model.columns_["used"].tolist() == [True] * 4 + [False]
    assert "does not differ" in model.columns_.loc["income", "note"]
    assert np.array_equal(model.predict(table), model.labels_)


def with_repeats(rng, table):
    table = table.join(people(rng, len(table)))
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=len(table)), "s")
    sent = opened + pd.to_timedelta(rng.integers(900, size=len(table)), "s")
    codes = table["region"].str[0].str.upper()
    return table.assign(code=codes, born=2024 - table["age"], opened=opened, sent=sent, stored=sent)


@pytest.mark.parametrize("n_groups", [1, 3])
def test_a_fact_given_twice_is_no_segment(rng, n_groups):
    model = TableSegments().fit(with_repeats(rng, planted(rng, n_groups=n_groups)[0]))
    assert model.n_segments_ == n_groups
    assert model.columns_.loc["code", "note"] == "it follows from 'region'"


def test_columns_that_all_agree_are_segments(rng):
    table, groups = planted(rng, n_columns=4, typical=1)
    assert ari(groups, TableSegments().fit_predict(table.join(people(rng, len(table))))) == 1


def test_copied_rows_are_no_evidence(rng):
    table = planted(rng, 500, 5, 4, typical=0)[0].join(people(rng, 500))
    for columns in (table, table.iloc[:, :4]):
        with pytest.warns(UserWarning, match="occurs 5 times"):
            assert TableSegments().fit(pd.concat([columns] * 5)).n_segments_ == 1


def test_whole_weights_need_their_type(rng):
    table, weights = people(rng, 500), rng.integers(1, 10, 500)
    for call in (TableSegments().fit, partial(describe_segments, labels=table["sex"])):
        with pytest.raises(ValueError, match="weight_type"):
            call(table, sample_weight=weights)
    assert TableSegments(weight_type="sampling").fit(table, None, weights).n_segments_ == 1


def test_copies_may_be_declared_observations(rng):
    table = pd.concat([planted(rng, 30, 10, 4, typical=0)[0]] * 20)
    assert TableSegments(max_segments=40, weight_type="frequency").fit(table).n_segments_ > 20


def test_two_columns_cannot_settle_the_count(rng):
    with pytest.warns(UserWarning, match="rest on .*q0.*q1.* alone"):
        TableSegments().fit(planted(rng, n_columns=2)[0])


def test_those_who_stop_halfway_stay_in_their_groups(rng):
    table, groups = planted(rng, n_columns=12)
    table.loc[(stopped := rng.random(len(table)) < 0.4), "q6":] = None
    model = TableSegments().fit(table)
    assert model.n_segments_ == 3 and ari(groups[stopped], model.labels_[stopped]) > 0.9
    assert "(missing)" not in set(describe_segments(table, model.labels_)["answer"])
    points = pd.DataFrame(model.transform(table))
    means = [points[rows].groupby(groups[rows]).mean() for rows in (stopped, ~stopped)]
    assert np.allclose(*means, atol=0.03)
    blank = pd.DataFrame(None, [0], table.columns)
    with warnings.catch_warnings(action="ignore"):
        assert np.allclose(model.predict_proba(blank), model.shares_, atol=0.01)


def test_order_helps_on_a_long_scale(rng):
    groups = rng.integers(2, size=400)
    ranks = np.round(rng.normal(4.2 + 1.6 * groups[:, None], 2, (400, 14))).clip(0, 10).astype(int)
    steps = list("kcjadibhegf")
    table = pd.DataFrame(ranks).apply(pd.Categorical.from_codes, categories=steps, ordered=True)
    ordered = TableSegments().fit(table)
    assert ordered.n_segments_ == 2 and ari(groups, ordered.labels_) > 0.55
    assert ari(ordered.labels_, TableSegments().fit_predict(ranks)) == 1
    assert TableSegments(categorical=True).fit(ranks).n_segments_ == 1
    assert describe_segments(table, ordered.labels_)["answer"].str.fullmatch(". to .").all()


def test_answers_lie_on_the_map_amid_their_rows(rng):
    table, groups = planted(rng)
    table["days"], weights = 2 * groups + rng.integers(3, size=1200), rng.random(1200)
    model = TableSegments().fit(table)
    place = model.category_coordinates(table, weights).loc["days", "6"]
    rows = table["days"] == 6
    mean = np.average(model.transform(table)[rows], axis=0, weights=weights[rows])
    assert np.allclose(place, [*mean, rows.sum()])


def test_a_smooth_trait_is_not_sliced_ever_finer(rng):
    items = np.digitize(rng.normal(size=(8000, 1)) + rng.normal(0, 0.7, (8000, 10)), [-1, 0, 1])
    model = TableSegments().fit(items)
    assert model.n_segments_ <= 3 < len(model.segmentation_.class_shares)


@pytest.mark.parametrize(("data", "least"), [(load_vote, 0.5), (load_soybean, 0.35)])
def test_known_groups(data, least):
    table, truth = data()
    model = TableSegments().fit(table)
    assert ari(truth, model.labels_) > least
    assert np.allclose(model.predict_proba(table).max(axis=1), model.membership_)
    assert np.all(np.diff(model.shares_) < 0.005) and np.isclose(model.shares_.sum(), 1)
    assert model.transform(table).shape[1] == len(model.eigenvalues_) == model.n_segments_ - 1
    order = np.random.default_rng(0).permutation(len(table))
    assert np.array_equal(TableSegments().fit_predict(table.iloc[order]), model.labels_[order])


def test_counts_give_the_model_of_the_expanded_rows(rng):
    table, groups = planted(rng, 3000, 4)
    table["age"] = np.round(rng.normal(30 + 8 * groups, 5))
    counted = table.value_counts().reset_index()
    counts = counted.pop("count")
    model = TableSegments(weight_type="frequency").fit(counted, sample_weight=counts)
    expanded = TableSegments().fit(table)
    assert model.weight_type_ == "frequency" and model.n_segments_ == 3
    assert np.allclose(model.predict_proba(table), expanded.predict_proba(table))
    assert np.allclose(model.shares_, expanded.shares_)


def test_survey_weights_leave_a_row_one_observation(rng):
    weights = rng.uniform(1000, 5000, 1200)
    assert TableSegments().fit(people(rng, 1200), sample_weight=weights).n_segments_ == 1
    table, groups = planted(rng)
    weights = weights * np.where(groups == 2, 4, 1)
    model = TableSegments().fit(table, sample_weight=weights)
    assert model.n_segments_ == 3 and np.isclose(model.shares_[0], 2 / 3, atol=0.04)
    assert np.array_equal(
        model.labels_, TableSegments().fit_predict(table, sample_weight=weights / 7)
    )


def test_rows_of_no_weight_are_only_assigned(rng):
    table, groups = planted(rng)
    model = TableSegments().fit(table, sample_weight=groups < 2)
    assert model.n_segments_ == 2
    with pytest.warns(UserWarning, match="differ from the training rows"):
        expected = TableSegments().fit(table[groups < 2]).predict(table)
    assert np.array_equal(model.labels_, expected)


def test_a_stated_count(rng):
    table, _ = planted(rng)
    for count in (1, 2, 5):
        assert len(set(TableSegments(count).fit_predict(table))) == count
    with pytest.warns(UserWarning, match="no evidence of 3 segments"):
        assert len(set(TableSegments(3).fit_predict(people(rng, 500)))) == 3
    with pytest.warns(UserWarning, match="max_segments=2"):
        assert TableSegments(max_segments=2).fit(table).n_segments_ == 2


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ({"n_segments": 0}, None, "n_segments must be"),
        ({"weight_type": "kish"}, None, "weight_type must be"),
        ({"n_segments": 3}, pd.DataFrame({"a": ["x", "y"] * 9}), "n_segments=3"),
        ({}, pd.DataFrame({"a": ["x"] * 50, "b": None}), "No column can tell"),
        ({}, pd.DataFrame({"a": []}), "no rows"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(rng, options, table, message):
    good, _ = planted(rng, 200)
    model = TableSegments().fit(good)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(good if table is None else table)
    assert np.array_equal(model.predict(good), model.labels_)


@pytest.mark.parametrize("copies", [1, 2])
def test_a_saved_model_shows_no_id_or_single_answer(rng, tmp_path, copies):
    table, _ = planted(rng)
    table = table.assign(
        email=[f"person{n % 1199}@example.org" for n in range(1200)],
        pet=rng.choice(["ferret", "gecko"], 1200),
    )
    table.loc[7, "q0"] = "Zebedee"
    with collect_cautions():
        model = TableSegments().fit(pd.concat([table] * copies))
    save(model, path := tmp_path / "segments.catsphere")
    with zipfile.ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not [word for word in (b"example.org", b"Zebedee", b"ferret") if word in content]
    assert np.array_equal((loaded := load(path)).predict_proba(table), model.predict_proba(table))
    assert np.array_equal(loaded.transform(table), model.transform(table))
    assert loaded.columns_["used"].equals(model.columns_["used"])
    assert "Zebedee" not in set(describe_segments(table, table.index == 7, top=9)["answer"])


def test_new_rows_are_read_as_the_training_rows_were():
    teens = load_youth_risk()[:600]
    model = TableSegments().fit(teens)
    as_text = teens[:40].iloc[:, ::-1].astype(object).map(lambda v: None if pd.isna(v) else str(v))
    for new in (as_text, pl.from_pandas(as_text)):
        assert np.allclose(model.predict_proba(new), model.predict_proba(teens)[:40])
    assert model.predict(teens[5:6]) == model.labels_[5]


def test_scikit_learn_conventions():
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(TableSegments(weight_type="frequency"), on_fail=None)
    failed = {r["check_name"] for r in results if r["status"] == "failed"}
    assert not failed
    table = load_vote()[0]
    for model in (TableSegments(), TableSphere()):
        assert not hasattr(model, "feature_names_in_")
        assert model.fit(table).feature_names_in_.tolist() == list(table)
        assert not hasattr(model.fit(table.to_numpy()), "feature_names_in_")
    framed = TableSegments().set_output(transform="pandas").fit_transform(table[::2])
    assert framed.index.equals(table.index[::2]) and framed.columns[0] == "z0"


def test_real_segments_can_be_profiled_by_other_columns(rng):
    table, groups = planted(rng)
    others = people(rng, 1200).assign(age=rng.integers(18, 50, 1200) + 20 * (groups == 0))
    labels = TableSegments().fit_predict(table)
    traits = describe_segments(others, labels, top=1).set_index("segment")
    older = traits.loc[labels[groups == 0][:9].max()]
    assert older["column"] == "age" and older["answer"].startswith("from ")
    inside = others["age"][labels == older.name] >= float(older["answer"].removeprefix("from "))
    assert np.isclose(older["share"], inside.mean())


def test_ratings_are_described_by_their_own_values():
    table = pd.DataFrame({"days": [0, 1, 2, 9, 10, 11] * 5})
    assert describe_segments(table, table["days"] > 5)["answer"].tolist() == ["0 to 2", "9 to 11"]


@pytest.mark.parametrize(("seed", "n_columns"), [(0, 15), (1, 15), (2, 10)])
def test_clusters_of_a_table_on_the_sphere(seed, n_columns):
    table, groups = planted(np.random.default_rng(seed), 900, n_columns, 2)
    assert ari(groups, KuramotoClustering().fit_predict(from_table(table))) > 0.8


def test_new_respondents_land_on_the_same_sphere():
    votes = load_vote()[0]
    sphere = TableSphere().fit(votes.assign(id=range(435), name=[f"n{i}" for i in range(435)]))
    assert b"n434" not in pickle.dumps(sphere)
    new = votes.iloc[:5, ::-1].assign(id=900, name="n1")
    assert np.array_equal(sphere.transform(new), from_table(votes)[:5])
    as_polars = pl.DataFrame(votes[:5].astype(object).where(votes.notna(), None).to_dict("list"))
    assert np.array_equal(from_table(as_polars, like=votes), from_table(votes)[:5])
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="No answer in row 0"):
        from_table(pd.DataFrame("maybe", [0], votes.columns), like=votes)


@pytest.mark.parametrize("spread_of_weights", [0, 1.2])
def test_noise_is_seldom_in_a_profile(rng, spread_of_weights):
    alarms = 0
    for _ in range(30):
        noise = pd.DataFrame(rng.choice(list("abcd"), (300, 10), p=[0.6, 0.3, 0.08, 0.02]))
        noise = noise.join(people(rng, 300))
        labels = rng.choice(3, 300, p=[0.7, 0.25, 0.05])
        weights = rng.lognormal(0, spread_of_weights, 300)
        alarms += len(describe_segments(noise, labels, sample_weight=weights)) > 0
    assert alarms <= 2


def test_a_profile_weighs_evidence_by_observations():
    table = pd.DataFrame({"answer": ["a", "b", "a", "b"]})
    labels, counts = [0, 0, 1, 1], np.array([60, 40, 40, 60])
    counted = describe_segments(table, labels, sample_weight=counts, weight_type="frequency")
    assert counted[["segment", "size", "answer", "share", "elsewhere"]].values.tolist() == [
        [0, 100, "a", 0.6, 0.4],
        [1, 100, "b", 0.6, 0.4],
    ]
    assert describe_segments(table, labels, sample_weight=counts, weight_type="sampling").empty
    assert describe_segments(table, [0] * 4).empty


def test_a_pasted_table_has_the_profile_of_one_copy(rng):
    table, labels = people(rng, 200), rng.integers(2, size=200)
    assert describe_segments(pd.concat([table] * 20), np.tile(labels, 20)).empty


@pytest.mark.parametrize(
    ("n_rows", "n_steps"), [(300, 5), (1000, 11), (4000, 7), (300, 2), (2000, 2)]
)
def test_ratings_of_one_normal_trait_are_a_continuum(rng, n_rows, n_steps):
    items = rng.normal(size=(n_rows, 1)) + rng.normal(0, 0.7, (n_rows, 10))
    model = TableSegments().fit(np.digitize(items, np.linspace(-2.5, 2.5, n_steps + 1)[1:-1]))
    assert model.n_segments_ > 1 and model.continuum_


@pytest.mark.parametrize("centres", [[-1, 1], [-1.4, 0, 1.4]])
def test_groups_along_one_scale_are_no_continuum(rng, centres):
    items = rng.choice(centres, (1000, 1)) + rng.normal(0, 0.7, (1000, 10))
    model = TableSegments().fit(np.digitize(items, [-1.5, -0.5, 0.5, 1.5]))
    assert model.n_segments_ == len(centres) and not model.continuum_


def test_bic_and_entropy_are_those_of_the_fitted_model(rng):
    table, _ = planted(rng)
    model = TableSegments().fit(table)
    assert model.bic_.idxmin() == 3 and model.bic_[1] == 0 and not model.continuum_
    shares = model.predict_proba(table)
    assert np.isclose(model.entropy_, 1 + np.sum(shares * np.log(shares)) / (1200 * np.log(3)))
    one_hot = pd.get_dummies(table).to_numpy(float)
    profiles = one_hot.T @ shares / shares.sum(axis=0)
    gain = logsumexp(one_hot @ np.log(profiles) + np.log(model.shares_), axis=1).sum()
    gain -= np.sum(one_hot @ np.log(one_hot.mean(axis=0)))
    penalty = (2 + 8 * 2 * 2) * np.log(1200) + 2 * 8 * np.log(8)
    assert np.isclose(model.bic_[3], penalty - 2 * gain, atol=3)


def test_ticks_give_the_same_segments_however_they_are_written(rng):
    groups = rng.integers(3, size=900)
    options = np.array(["bus", "tram", "metro", "car", "taxi", "van", "bike", "walk", "skate"])
    ticked = rng.random((900, 9)) < np.where(np.arange(9) // 3 == groups[:, None], 0.85, 0.08)
    tables = [pd.DataFrame({"ways": [mark.join(options[row]) for row in ticked]}) for mark in ", "]
    tables += [pd.DataFrame(np.where(ticked, *marks)) for marks in ((1, 0), ("Y", None))]
    commas, *others = (TableSegments().fit_predict(table) for table in tables)
    assert ari(groups, commas) > 0.85
    assert min(ari(commas, labels) for labels in others) > 0.95


def test_marks_of_a_blank_are_a_parameter(rng):
    table = pd.DataFrame(rng.integers(2, size=(600, 1)) * 3 + rng.integers(3, size=(600, 5)))
    blank = rng.random(table.shape) < 0.2
    marked = TableSegments(missing=[-99]).fit(table.mask(blank, -99))
    expected = TableSegments().fit(table.mask(blank)).predict_proba(table.mask(blank))
    assert np.allclose(marked.predict_proba(table.mask(blank, -99)), expected)
