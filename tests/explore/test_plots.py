"""The plots draw what is true, for awkward models and awkward text."""

import warnings
from io import BytesIO
from itertools import combinations

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Wedge
from scipy import sparse
from scipy.spatial.distance import cdist

from catsphere import (
    DensityMatrixClassifier,
    DensityMatrixEmbedding,
    KuramotoClustering,
    TableSegments,
    bootstrap_model,
    explore,
)
from catsphere.datasets import block_model, load_soybean, make_vmf_mixture
from catsphere.jobs import effects
from catsphere.sphere import SphericalKMeans, from_angles, from_bearings, from_latlon

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
AWKWARD = ["$x_$", "_y", "<b>"]


@pytest.fixture
def ax():
    return Figure((7, 5)).add_subplot()


def drawn(ax):
    """All the text that a figure shows, as a reader sees it."""
    file = BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    return file.getvalue().decode().replace("&lt;", "<").replace("&gt;", ">")


def names(ax, label):
    """Whether a plot names a group, with or without its size."""
    return any(f">{label}{end}" in drawn(ax) for end in ("<", " ("))


def label_boxes(ax):
    ax.figure.savefig(BytesIO(), format="png")
    framed = [text for text in ax.texts if text.get_visible() and text.get_bbox_patch()]
    return [text.get_bbox_patch().get_window_extent() for text in framed]


def sample(n_classes, n_rows=300):
    return block_model((4,) * 5, 4, 0.7, [1] * n_classes, seed=1).sample(n_rows)


@pytest.mark.parametrize("method", ["classic", "adaptive"])
@pytest.mark.parametrize("n_classes", [1, 2, 3, 9])
def test_a_map_of_any_number_of_classes(ax, method, n_classes):
    table, labels = sample(n_classes)
    model = DensityMatrixClassifier(method=method).fit(table, labels)
    assert explore.plot_map(model, table, labels, ax) is ax
    assert all(names(ax, label) for label in (0, n_classes - 1))


def test_six_classes_are_named_at_their_centres_on_named_axes(ax):
    table, labels = sample(6, 900)
    labels = np.array(list("ABCDEF"))[labels]
    model = DensityMatrixClassifier().fit(table, labels)
    explore.plot_map(model, table, labels, ax)
    centres = explore.plot_coordinates(model, table, labels).groupby("group").mean()
    written = {text.get_text(): text.xy for text in ax.texts[:6]}
    assert np.allclose([written[name] for name in centres.index], centres)
    for name, places in ((ax.get_xlabel(), centres["x"]), (ax.get_ylabel(), centres["y"])):
        assert [word for word in name.split() if word in written] == [
            places.idxmin(),
            places.idxmax(),
        ]


def test_a_letter_that_the_usual_font_lacks_takes_another(ax):
    italic_x = "\U0001d465"  # matplotlib ships a font that has it, though not its usual one
    explore.plot_rose(np.eye(2), [italic_x, "b"], ax)
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each box that it draws
        ax.figure.savefig(BytesIO(), format="png")


def test_the_papers_variations_can_be_drawn():
    table, labels = sample(3)
    model = DensityMatrixClassifier(
        method="classic", amplitude=np.cbrt, kernel=lambda u: np.exp(-u)
    )
    left, middle, right = Figure().subplots(1, 3)
    assert names(explore.plot_map(model.fit(table, labels), table, labels, left), 2)
    assert len(explore.plot_spectrum(model, middle).patches) == 3
    vectors, _ = make_vmf_mixture([30, 30], centers=np.eye(2, 3), concentration=200)
    clustering = KuramotoClustering(coupling=lambda cosines: np.exp(12 * cosines)).fit(vectors)
    assert names(explore.plot_trajectory(clustering, ax=right), 1)


def test_labels_do_not_overlap_at_any_size(ax):
    plants, disease = load_soybean()
    model = DensityMatrixClassifier(method="classic").fit(plants, disease)
    explore.plot_map(model, plants, disease, ax)
    for size in ((9, 7), (4, 3)):
        ax.figure.set_size_inches(size)
        boxes = label_boxes(ax)
        assert len(boxes) >= 8
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_users_text_stays_text(n_classes):
    labels = np.array(AWKWARD[:n_classes] * 40, dtype=object)
    table = pd.DataFrame({"$a^$": labels, "b": range(len(labels))})
    model = DensityMatrixClassifier().fit(table, labels)
    axes = [Figure().add_subplot() for _ in range(3)]
    explore.plot_map(model, table, labels, axes[0])
    assert all(names(axes[0], name) for name in [*AWKWARD[:n_classes], "$a^$ = _y"])
    assert ">$a^$ = $x_$<" in drawn(explore.plot_explanation(model, table, 0, axes[1]))
    text = drawn(explore.plot_reliability(model, table, labels, axes[2]))
    assert ("of _y<" in text) == (n_classes == 2)


@pytest.mark.parametrize("dim", [2, 3, 20])
def test_cluster_names_stay_text(dim):
    vectors, _ = make_vmf_mixture([40] * 3, centers=np.eye(3, dim) - 0.3, concentration=900)
    model = KuramotoClustering(n_clusters=3).fit(vectors)
    left, right = Figure().subplots(1, 2)
    explore.plot_clusters(model, vectors, left, names=AWKWARD)
    explore.plot_hierarchy(model, right, names=AWKWARD)
    assert all(drawn(left).count(f">{name} (") == 2 for name in AWKWARD)


def test_maps_of_other_inputs():
    table, labels = sample(3)
    model = DensityMatrixClassifier(method="classic").fit(table, labels)
    words = sparse.csr_array(pd.get_dummies(table).to_numpy(float))
    of_words = DensityMatrixClassifier().fit(words, labels)
    blind = DensityMatrixClassifier().fit(table[["x0"]].assign(x0="same"), labels)
    cases = [
        (model, table, None),
        (model, table[:1], labels[:1]),
        (model, pl.from_pandas(table), pl.Series(labels)),
        (model, table, np.where(labels == 2, 7, labels)),  # a class that the model never saw
        (DensityMatrixEmbedding(1).fit(table, labels), table, labels),
        (of_words, words, labels),
        (blind, table.assign(x0="same"), labels),
    ]
    for case in cases:
        ax = explore.plot_map(*case, Figure().add_subplot())
        assert names(ax, labels[0]) == ax.axison == (case[0] is not blind)
    ax = explore.plot_explanation(of_words, words, 3, Figure().add_subplot())
    assert ax.get_title().startswith(str(of_words.predict(words)[3]))
    assert "no more than noise" in drawn(explore.plot_spectrum(blind, Figure().add_subplot()))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_explanation_ends_at_the_class_score(ax, n_classes):
    table, labels = sample(n_classes)
    model = DensityMatrixClassifier().fit(table, labels)
    total = explore.plot_explanation(model, table, 0, ax).patches[-1].get_width()
    scores = model.class_scores(table[:1])[0]
    runner_up, winner = np.sort(scores)[-2:]
    rarer = scores[np.bincount(labels).argmin()]
    assert total == pytest.approx(rarer if n_classes == 2 else winner - runner_up)


def test_a_rose_of_many_clusters_names_each(ax):
    explore.plot_rose(from_bearings(np.arange(0, 360, 20)), np.arange(18) + 100, ax)
    assert all(f">{label}<" in drawn(ax) for label in (100, 117))


def petal_tip(ax):
    [petal] = ax.findobj(Wedge)
    middle = np.radians(petal.theta1 + petal.theta2) / 2
    return petal.r * np.array([np.cos(middle), np.sin(middle)])


@pytest.mark.parametrize(("bearing", "place"), [(0, (0, 1)), (90, (1, 0)), (270, (-1, 0))])
def test_north_is_up_and_east_is_right(ax, bearing, place):
    explore.plot_rose(from_bearings([bearing] * 5), ax=ax)
    assert np.allclose(petal_tip(ax), place, atol=0.1)
    marks = {text.get_text(): text.get_position() for text in ax.texts}
    assert marks["N"][1] > 1
    assert marks["E"][0] > 1


def test_six_o_clock_lies_at_its_mark(ax):
    explore.plot_rose(from_angles([6] * 5, period=24), ax=ax, period=24)
    [mark] = [text.get_position() for text in ax.texts if text.get_text() == "6"]
    assert np.allclose(petal_tip(ax), mark, atol=0.2)


def test_a_petal_has_the_area_of_its_count(ax):
    explore.plot_rose(from_bearings([0] * 10 + [180] * 40), ax=ax)
    lengths = [petal.r for petal in ax.findobj(Wedge)]
    assert np.isclose(max(lengths) / min(lengths), 2)


@pytest.mark.parametrize(
    ("latitudes", "longitudes"),
    [
        ([0], [0]),
        ([90, 89.9], [0, 100]),
        ([10, 10.1], [179.9, -179.9]),
        ([0, 0], [0, 180]),
        ([-60, 20, 70], [0, 120, 240]),
    ],
)
@pytest.mark.parametrize("axial", [False, True])
def test_every_place_is_in_view(ax, latitudes, longitudes, axial):
    explore.plot_globe(from_latlon(latitudes, longitudes), ax=ax, axial=axial)
    assert "above" in drawn(ax)
    dots = ax.collections[0].get_offsets()
    assert all(ax.viewLim.contains(*dot) for dot in dots)


def test_clusters_of_other_inputs():
    vectors, _ = make_vmf_mixture([30, 30], dim=60, concentration=900)
    empty = np.vstack([vectors, np.zeros(60)])
    flipped = vectors * np.resize([1, -1], (60, 1))
    cases = [
        (KuramotoClustering(), sparse.csr_array(vectors)),
        (KuramotoClustering(), pd.DataFrame(vectors.astype(np.float16))),
        (KuramotoClustering(zero_rows="outlier"), empty),
        (KuramotoClustering(axial=True), flipped),
        (SphericalKMeans(2), vectors.tolist()),
    ]
    for model, rows in cases:
        ax = explore.plot_clusters(model.fit(rows), rows, Figure().add_subplot())
        assert ">1 (30)<" in drawn(ax)
    for rows in (vectors[:1], vectors[[0, 0, 0]]):
        for method in ("linear", "tsne"):
            ax = explore.plot_projection(rows, ax=Figure().add_subplot(), method=method)
            assert len(ax.collections[0].get_offsets()) == 1


@pytest.mark.parametrize("dim", [2, 3, 10])
def test_one_cluster_has_a_flow_and_a_tree(dim):
    model = KuramotoClustering(outliers=False).fit(make_vmf_mixture([60], dim)[0])
    paths, order, tree = Figure().subplots(1, 3)
    assert explore.plot_trajectory(model, ax=paths).lines
    assert np.allclose(
        explore.plot_order(model, order).lines[0].get_ydata(), model.trajectory().order
    )
    assert "one cluster: 0 (60)" in drawn(explore.plot_hierarchy(model, tree))


def test_bad_input_is_named(ax):
    table, labels = sample(2)
    model = DensityMatrixClassifier(method="classic").fit(table, labels)
    polar = Figure().add_subplot(projection="polar")
    faults = {
        "300 rows but y has 5": lambda: explore.plot_map(model, table, labels[:5], ax),
        "y is missing in row 0": lambda: explore.plot_map(model, table[:2], [None, 1], ax),
        "not fitted": lambda: explore.plot_map(DensityMatrixClassifier(), table, labels, ax),
        "position in X, must be": lambda: explore.plot_explanation(model, table, 300, ax),
        "no other class 'z'": lambda: explore.plot_explanation(model, table, 0, ax, against="z"),
        "2 coordinates; got 3": lambda: explore.plot_rose(np.eye(3), ax=ax),
        "there are 3 vectors": lambda: explore.plot_globe(np.eye(3), [0, 1], ax),
        "ordinary 2-D axes": lambda: explore.plot_rose(np.eye(2), ax=polar),
        "measure_bounds returns": lambda: explore.plot_bounds(table, ax),
    }
    for words, fault in faults.items():
        with pytest.raises(ValueError, match=words):
            fault()


@pytest.fixture(scope="module")
def rare():
    """A weighted survey in which 3% of the weight has the class "bad"."""
    table, labels = block_model((4,) * 5, 4, 0.35, (92, 8), seed=1).sample(4000)
    weights = np.random.default_rng(0).uniform(50, 150, 4000) * np.where(labels, 1, 3)
    labels = np.where(labels, "bad", "good")
    return DensityMatrixClassifier().fit(table, labels, weights), table, labels, weights


def diamonds(ax):
    [line] = [line for line in ax.lines if line.get_marker() == "D"]
    return line.get_xydata()


def key(ax):
    return " ".join(text.get_text() for legend in ax.findobj(Legend) for text in legend.get_texts())


def test_two_classes_are_drawn_against_the_weighted_average_row(ax, rare):
    model, table, labels, weights = rare
    explore.plot_map(model, table, labels, ax, sample_weight=weights, n_categories=12)
    named = list(model.classes_).index(ax.get_xlabel().removeprefix("score for "))
    scores = model.class_scores(table)[:, named]
    [average] = [line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == ":"]
    assert average == pytest.approx(np.average(scores, weights=weights))
    for text, (x, _) in zip(ax.texts, diamonds(ax), strict=True):
        column, level = text.get_text().split(" = ")
        given = table[column] == level
        assert x == pytest.approx(np.average(scores[given], weights=weights[given]))


def test_a_row_has_one_number_in_explain_on_the_map_and_in_its_plot(rare):
    model, table, labels, _ = rare
    left, right = Figure().subplots(1, 2)
    named = explore.plot_map(model, table, labels, left).get_xlabel().split()[-1]
    places = explore.plot_coordinates(model, table, labels)
    row = int(places["x"].argmax())
    explore.plot_explanation(model, table, row, right)
    assert right.get_xlabel() == left.get_xlabel()
    assert places["x"][row] == pytest.approx(model.explain(table[row : row + 1])[named].sum())
    assert places["x"][row] == pytest.approx(right.patches[-1].get_width())


def test_shuffled_labels_show_no_signal():
    table, labels = sample(2, 600)
    labels = np.random.default_rng(0).permutation(labels)
    model = DensityMatrixClassifier().fit(table, labels)
    left, middle, right = (Figure().add_subplot() for _ in range(3))
    for ax in (explore.plot_map(model, table, labels, left), explore.plot_effects(model, right)):
        assert not ax.has_data() and len(ax.texts) == 1
    assert "no more than noise" in drawn(explore.plot_spectrum(model, middle))


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_regions_surround_their_answers_and_every_mark_has_a_key(ax, n_classes):
    table, labels = sample(n_classes, 500)
    model = DensityMatrixClassifier().fit(table, labels)
    regions = bootstrap_model(model, table, labels, n_resamples=20)
    explore.plot_map(model, table, labels, ax, regions=regions)
    if n_classes == 2:
        centres = [ends.mean(axis=0) for ends in ax.collections[-1].get_segments()]
    else:
        centres = [patch.center for patch in ax.patches]
    assert len(centres) >= 2
    assert np.allclose(centres, diamonds(ax), atol=1e-5)
    marks = ["average row", "answer", "95%"]
    assert all(mark in key(ax) for mark in marks)
    assert min(legend.get_window_extent().y0 for legend in ax.findobj(Legend)) > -1


def test_ordered_answers_keep_their_order():
    rng = np.random.default_rng(0)
    order = ["never", "rarely", "often", "always"]
    ranks = rng.integers(4, size=3000)
    table = pd.DataFrame({"how": pd.Categorical.from_codes(ranks, order, ordered=True)})
    risky = rng.random(3000) < np.array([0.1, 0.3, 0.7, 0.9])[ranks]
    labels = pd.Series(pd.Categorical.from_codes(risky * 1, ["low", "high"], ordered=True))
    model = DensityMatrixClassifier().fit(table, labels)
    left, right = Figure().subplots(1, 2)
    explore.plot_map(model, table, labels, left)
    shown = [text.get_text().split()[-1] for text in left.texts]
    assert len(shown) == 3
    assert shown == sorted(shown, key=order.index)
    assert [tick.get_text().split()[0] for tick in left.get_yticklabels()] == ["low", "high"]
    explore.plot_effects(effects(model), right)
    assert [tick.get_text().split()[0] for tick in right.get_yticklabels()] == ["how", *order]


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_effects_are_drawn_where_they_are(ax, n_classes):
    found = effects(DensityMatrixClassifier().fit(*sample(n_classes, 900)))
    explore.plot_effects(found, ax, top=2)
    places = np.concatenate([dots.get_offsets()[:, 0] for dots in ax.findobj(PathCollection)])
    assert len(places) == 8 * (3 if n_classes == 3 else 1)
    assert np.isin(places, found["effect"]).all()


def test_reliability_of_a_rare_class_from_probabilities():
    rng = np.random.default_rng(0)
    risk = rng.beta(0.7, 38, 8000)  # 1.8% on average
    stated = pd.DataFrame({"default": risk, "paid": 1 - risk})
    truth = np.where(rng.random(8000) < risk, "default", "paid")
    ax = explore.plot_reliability(stated, y=truth, ax=Figure().add_subplot())
    dots = ax.collections[1].get_offsets()
    across = ax.transAxes.inverted().transform(ax.transData.transform(dots))[:, 0]
    assert ax.get_xlabel().endswith("of default")
    assert len(dots) == 10
    assert np.diff(across).min() > 0.02
    assert np.ptp(across) > 0.5
    twice = np.where(truth == "default", 2, 1)
    ax = explore.plot_reliability(stated, truth, ax=Figure().add_subplot(), sample_weight=twice)
    assert ax.collections[1].get_offsets()[:, 1].sum() > 1.7 * dots[:, 1].sum()


def test_segments_have_a_map(ax):
    table, _ = sample(3, 600)
    model = TableSegments(3).fit(table)
    explore.plot_segments(model, table, ax, names=AWKWARD)
    assert all(names(ax, name) for name in AWKWARD)
    assert len(diamonds(ax)) > 2
    places = explore.plot_coordinates(model, table)
    assert np.allclose(places[["x", "y"]], model.transform(table))
    assert np.array_equal(places["group"], model.labels_)
    lone = explore.plot_segments(TableSegments(1).fit(table), table, Figure().add_subplot())
    assert not lone.has_data()


def test_fifty_named_topics_are_all_readable():
    vectors, labels = make_vmf_mixture([8] * 50, dim=30, concentration=300)
    topics = [f"card, payment, topic {number}" for number in range(50)]
    ax = explore.plot_projection(vectors, labels, names=topics)
    boxes = label_boxes(ax)
    plt.close(ax.figure)
    assert len(boxes) == 50
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert len({text.get_bbox_patch().get_edgecolor() for text in ax.texts[:50]}) == 50


def test_weights_size_the_petals_and_the_legend(ax):
    vectors = from_bearings([0, 180, 90])
    explore.plot_rose(vectors, [0, 0, 1], ax, sample_weight=[1, 4, 0])
    lengths = [petal.r for petal in ax.findobj(Wedge)]
    assert np.isclose(max(lengths) / min(lengths), 2)
    assert "0 (100.0%)" in key(ax)


@pytest.mark.parametrize("dim", [3, 10])
def test_coordinates_are_those_drawn(ax, dim):
    vectors, _ = make_vmf_mixture([10, 10], dim, concentration=30)
    frame = pd.DataFrame(np.vstack([vectors, np.zeros(dim)]), index=range(100, 121))
    model = KuramotoClustering(n_clusters=2, zero_rows="outlier").fit(frame)
    places = explore.plot_coordinates(model, frame)
    dots = explore.plot_clusters(model, frame, ax).collections[0].get_offsets()
    assert places.loc[120, ["x", "y"]].isna().all()
    assert cdist(places.dropna()[["x", "y"]], dots).min(axis=1).max() < 0.01
