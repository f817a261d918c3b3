"""The accepted forms of X and y, and the errors for invalid ones."""

import ctypes
import re
import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import semimix
from semimix import MixtureClassifier, MixtureClustering, SemiSupervisedMixture

matplotlib.use("agg")


def test_any_layout_gives_the_same_model(iris):
    X, y = (iris[0].to_numpy() * 10).round(), iris[1]
    expected = MixtureClassifier().fit(np.ascontiguousarray(X), y).model_.to_bytes()
    unaligned = np.ndarray(X.shape, float, np.empty(X.nbytes + 1, np.uint8), offset=1)
    unaligned[:] = X
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    types = [X.astype(kind) for kind in (np.float32, np.int16, ">f8", object)]
    for form in np.asfortranarray(X), strided, unaligned, X.tolist(), pd.DataFrame(X), *types:
        assert MixtureClassifier().fit(form, y).model_.to_bytes() == expected


@pytest.mark.parametrize("settings", [{}, {"dimensions": 2}, {"columns": [0, 2]}])
def test_float32_gives_the_results_of_the_same_values_in_float64(settings):
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    floats = np.exp(rng.normal(y[:, None], 1, (2000, 4))).astype(np.float32)
    floats[::7, 2] = np.nan
    results = []
    for X in floats, floats.astype(np.float64):
        fitted = MixtureClassifier(**settings).fit(X, y)
        arrays = fitted.predict_proba(X), fitted.score_samples(X), fitted.impute(X)
        review = semimix.review(fitted, X, y).to_csv()
        results.append([fitted.model_.to_bytes(), review, *(a.tobytes() for a in arrays)])
    assert results[0] == results[1]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("form", [np.ndarray, np.memmap])
def test_contiguous_rows_are_not_copied(kind, form):
    X = np.random.default_rng(0).normal(size=(20000, 40)).astype(kind).view(form)
    X.flags.writeable = False
    tracemalloc.start()
    MixtureClustering(1, plain=True).fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize(
    ("classes", "marker", "form"),
    [
        ([0, 1, 2], -1, np.array),
        ([0.0, 1.0, 2.0], np.nan, np.array),
        ([0, 1, 2], None, list),
        ([0, 1, 2], None, lambda y: pd.Series(y, dtype="Int64")),
        (["a", "b", "c"], None, pd.Series),
        (["a", "b", "c"], np.nan, list),
        (["a", "b", "c"], -1, np.array),
        (["a", "b", "c"], None, lambda y: pd.Series(pd.Categorical(y, ["c", "z", "a", "b"]))),
    ],
)
def test_unlabelled_markers(iris, classes, marker, form):
    y = form([marker if i % 10 else classes[i // 50] for i in range(150)])
    fitted = SemiSupervisedMixture().fit(iris[0], y)
    assert fitted.classes_.tolist() == classes
    assert "15 labelled, 135 unlabelled" in fitted.summary()
    codes = np.where(np.arange(150) % 10, -1, np.arange(150) // 50)
    predicted = SemiSupervisedMixture().fit(iris[0], codes).predict(iris[0])
    expected = np.take(classes, np.where(codes < 0, predicted, codes))
    assert fitted.transduction_.tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [[-1, 1], [False, True], ["=x", "é"], ["01", "1"]])
def test_classes_round_trip_through_model_file(iris, classes):
    X, y = iris[0][:100], np.repeat(classes, 50)
    MixtureClassifier().fit(X, y).save("m.json")
    assert semimix.load("m.json").predict(X).tolist() == y.tolist()


def test_new_classes_and_noise_get_labels_of_the_same_type(iris):
    X = iris[0]
    y = np.where(np.arange(150) % 5, -1, np.repeat([-1, 3, 7], 50))
    fitted = SemiSupervisedMixture(new_classes=1).fit(X, y)
    assert fitted.classes_.tolist() == [3, 7, 8]
    assert set(fitted.predict(X[:50])) == {8}

    clustering = MixtureClustering(2, noise=True).fit(X)
    assert clustering.n_clusters_ == 2
    assert clustering.predict(X[:1] + 20).tolist() == [-1]


def test_impute_and_sample_keep_column_types(mixed_frame):
    X, y = mixed_frame[0].drop(columns="name").set_axis(range(1000, 1300)), mixed_frame[1]
    fitted = MixtureClassifier().fit(X, y)
    filled, sd = fitted.impute(X, return_std=True)
    assert not filled.isna().any(axis=None)
    assert filled.dtypes.to_dict() == X.dtypes.to_dict() | {"visits": np.float64}
    assert (filled.astype(object).where(X.notna(), 0) == X.astype(object).fillna(0)).all(axis=None)
    assert ((sd > 0) == X.isna()).all(axis=None)

    rows, classes = fitted.sample(500, label="yes", random_state=0)
    assert set(classes) == {"yes"}
    assert (rows["colour"] == "blue").mean() == pytest.approx(0.9, abs=0.08)
    assert set(rows["member"]) == {False, True}
    assert fitted.score(rows, classes) > 0.9


def test_unnormalised_names_and_numeric_strings(iris):
    X, y = iris[0].mask(iris[0] == 3), iris[1]
    expected = MixtureClassifier().fit(X, y).predict_proba(X)
    strings = X.astype(str).fillna("?").set_axis([" a", "e\u0301", "b,c", "3"], axis=1)
    fitted = MixtureClassifier().fit(strings, y)
    fitted.save("m.json")
    np.testing.assert_array_equal(fitted.predict_proba(strings), expected)
    np.testing.assert_array_equal(semimix.load("m.json").predict_proba(strings), expected)
    assert fitted.impute(strings).dtypes.tolist() == [np.float64] * 4
    assert MixtureClustering(1, columns=["3", 2]).fit(strings).means_.shape == (1, 2)


def test_class_only_in_init_keeps_its_label(iris):
    X, y = iris[0], np.arange(150) // 50
    initial = MixtureClassifier(plain=True).fit(X, y)
    fitted = SemiSupervisedMixture(init=initial, plain=True).fit(X, np.where(y == 0, -1, y))
    assert fitted.predict(X[::50]).tolist() == [0, 1, 2]


def test_unseen_level_is_missing(mixed_frame):
    X, y = mixed_frame[0].drop(columns="name"), mixed_frame[1]
    fitted = MixtureClassifier().fit(X, y)
    with pytest.warns(semimix.ColumnWarning, match="town"):
        unseen = fitted.predict_proba(X.assign(town="Oslo"))
    np.testing.assert_array_equal(unseen, fitted.predict_proba(X.assign(town=None)))


def test_categories_in_array():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = np.c_[rng.normal(size=200), np.where(y, 20, rng.choice([10, 30], 200))]
    fitted = MixtureClassifier(categories=[1]).fit(X, y)
    assert fitted.score(X, y) == 1
    assert fitted.impute([[0, np.nan]], [1]).tolist() == [[0, 20]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 0}, "`n_clusters` must be an integer from 1"),
        ({"n_clusters": (3, 2)}, "`n_clusters`"),
        ({"n_clusters": range(2, 9, 2)}, "`n_clusters`"),
        ({"n_clusters": 2.5}, "`n_clusters`"),
        ({"n_clusters": "3"}, "`n_clusters`"),
        ({"n_clusters": 200}, "cannot make 200 clusters"),
        ({"covariance_type": ["full", 3]}, "`covariance_type`"),
        ({"criterion": "BIG"}, '`criterion` must be "bic"'),
        ({"tol": -1}, "`tol`"),
        ({"max_iter": 10**400}, "`max_iter`"),
        ({"random_state": {}}, "`random_state`"),
        ({"columns": ["petal"]}, "`columns` lists 'petal'"),
        ({"columns": [True, False]}, "mask of length 2; expected 4"),
        ({"columns": [False] * 4}, "selects no column"),
        ({"missing_values": "a,b"}, "`missing_values` lists 'a,b'"),
        ({"init": 3}, "`init`"),
    ],
)
def test_error_names_invalid_parameter(iris, settings, message):
    with pytest.raises(ValueError, match=message):
        MixtureClustering(**settings).fit(iris[0])


def test_errors_use_zero_based_indices(iris):
    X, y = iris
    fitted = MixtureClassifier().fit(X, y)
    invalid = X.copy()
    invalid.iloc[3, 1] = np.inf
    for call in lambda: fitted.predict(invalid), lambda: MixtureClustering().fit(invalid):
        with pytest.raises(ValueError, match="infinity at row 3, column 'Sepal.Width'"):
            call()
    with pytest.raises(ValueError, match="row 2 has weight -1"):
        MixtureClassifier().fit(X.to_numpy(), y, np.where(X.index == 2, -1, 1))
    with pytest.raises(
        ValueError, match="row 0, column 1 .*'wide' is not a number[^`]*`missing_values`[^`]*$"
    ):
        fitted.predict(X.assign(**{"Sepal.Width": "wide"}))
    with pytest.raises(ValueError, match="SemiSupervisedMixture"):
        MixtureClassifier().fit(X, y.where(X.index > 0))
    with pytest.raises(ValueError, match="149 labels"):
        MixtureClassifier().fit(X, y[1:])


def test_file_errors(iris, tmp_path):
    with pytest.raises(FileNotFoundError):
        semimix.load("absent.json")
    (tmp_path / "bad.json").write_text("{")
    with pytest.raises(ValueError, match="bad.json"):
        semimix.load(tmp_path / "bad.json")
    with pytest.raises(OSError, match="absent"):
        MixtureClassifier().fit(*iris).save("absent/m.json")


def test_plots_show_rows_and_escape_names(iris):
    X, y = iris[0], iris[1].replace({"setosa": r"_$\bad$"})
    fitted = MixtureClassifier(plain=True).fit(X, y)
    ax = fitted.plot(X, y, columns=["Petal.Length", "Sepal.Width"])
    ax.figure.savefig("classes.png")
    np.testing.assert_allclose(ax.collections[1].get_offsets(), X.iloc[:, [2, 1]])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == fitted.classes_.tolist()
    offsets = ax.lines[0].get_xydata() - fitted.means_[0, [2, 1]]
    precision = np.linalg.inv(fitted.covariances_[0][np.ix_([2, 1], [2, 1])])
    np.testing.assert_allclose((offsets @ precision * offsets).sum(1), -2 * np.log(0.05), rtol=1e-3)

    assert fitted.plot(columns=[0]).get_ylabel() == "Density"
    assert len(semimix.experiment(X, y, [2, 4], repeats=2).plot().containers) == 5
    pyplot.close("all")


def test_buffer_format_with_byte_order(iris):
    X, y = np.ascontiguousarray(iris[0]), iris[1]
    explicit = np.asarray((ctypes.c_double * 4 * 150).from_buffer(X))  # as loadmat and h5py give
    assert memoryview(explicit).format in ("<d", ">d")
    fitted = MixtureClassifier(plain=True).fit(explicit, y)
    np.testing.assert_array_equal(fitted.predict_proba(explicit), fitted.predict_proba(X))


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_boolean_mask_selects_columns(iris, form):
    X, mask = iris[0].round(), form([False, False, True, True])
    assert MixtureClustering(1, columns=mask).fit(X).coordinates_ == list(X.columns[2:])
    rows = MixtureClustering(1, categories=mask).fit(X).sample()[0]
    assert (rows.dtypes == "category").tolist() == list(mask)


@pytest.mark.parametrize("fitted_type", [bool, int, float, "category"])
def test_booleans_match_zero_and_one(fitted_type):
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.5
    X = pd.DataFrame({"size": rng.normal(size=200), "flag": y ^ (rng.random(200) < 0.05)})
    fitted = SemiSupervisedMixture().fit(X.astype({"flag": fitted_type}), y)
    expected = fitted.predict_proba(X.astype({"flag": fitted_type}))
    for dtype in bool, int, float, "boolean", "category":
        np.testing.assert_array_equal(fitted.predict_proba(X.astype({"flag": dtype})), expected)
    assert fitted.score(X, y.astype(int)) == fitted.score(X, y) > 0.9
    refitted = SemiSupervisedMixture(init=fitted, tol=0, max_iter=1).fit(X, y.astype(int))
    assert refitted.classes_.tolist() == [0, 1]


def test_missing_values_in_array(iris):
    X, y = iris[0].to_numpy(), iris[1]
    is_missing = np.arange(X.size).reshape(X.shape) % 7 == 0
    with_nan, with_marker = np.where(is_missing, np.nan, X), np.where(is_missing, -9, X)
    expected = MixtureClassifier().fit(with_nan, y)
    actual = MixtureClassifier(missing_values=[-9, np.nan]).fit(with_marker, y)
    np.testing.assert_array_equal(
        actual.predict_proba(with_marker), expected.predict_proba(with_nan)
    )
    np.testing.assert_array_equal(actual.impute(with_marker), expected.impute(with_nan))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"{i}.25" for i in range(99)] + ["1,5"], "is not a number"),
        (["red", "Red", "blue", "green"] * 25, "differ only in case"),
        (["EU", "NA", "AS", "AF"] * 25, "`missing_values=[]`"),
        ([f"note number {i}" for i in range(100)], "no numbers or categories"),
    ],
)
def test_messages_name_only_existing_parameters(cells, expected):
    estimator = MixtureClustering(1)
    with pytest.raises((ValueError, semimix.ColumnWarning)) as error:
        estimator.fit(pd.DataFrame({"a": cells}))
    assert expected in str(error.value)
    assert set(re.findall(r"`(\w+)", str(error.value))) <= estimator.get_params().keys()


def test_plot_of_categories_shows_level_frequencies(mixed_frame):
    X, y = mixed_frame[0][["colour", "town"]], mixed_frame[1]
    ax = MixtureClassifier(per_class=1).fit(X, y).plot(X, y)
    index = [text.get_text() for text in ax.get_yticklabels()].index("colour: blue")
    expected = 100 * (X["colour"][y == "yes"].dropna() == "blue").mean()
    assert ax.collections[1].get_offsets()[index, 0] == pytest.approx(expected, abs=2)
    pyplot.close("all")
