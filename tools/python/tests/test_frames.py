"""Data frames of every library give the same results."""

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semimix
from semimix import MixtureClassifier, SemiSupervisedMixture

CONVERTERS = {
    "pandas": lambda frame: frame.set_axis(frame.index + 1000),
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


@pytest.fixture(params=CONVERTERS)
def convert_frame(request):
    return CONVERTERS[request.param]


def to_pandas(frame):
    return nw.from_native(frame).to_pandas().reset_index(drop=True)


def test_results_match_pandas(mixed_frame, convert_frame):
    X, y = mixed_frame
    X = X.assign(
        id=np.arange(len(X)), stay=pd.to_timedelta(X["size"].round() + 9, "D").dt.as_unit("us")
    )
    frame = convert_frame(X)
    labels = convert_frame(
        pd.DataFrame({"y": pd.array((y == "yes").where(y.index % 3 > 0), "Int64")})
    )
    with pytest.warns(semimix.ColumnWarning, match=r"name \(text\), id \("):
        actual = SemiSupervisedMixture().fit(frame, labels["y"])
    with pytest.warns(semimix.ColumnWarning):
        expected = SemiSupervisedMixture().fit(X, np.where(y.index % 3, y == "yes", -1))
    assert actual.model_.to_bytes() == expected.model_.to_bytes()
    assert actual.classes_.dtype.kind == "i"
    np.testing.assert_array_equal(actual.predict_proba(frame), expected.predict_proba(X))

    imputed, sd = actual.impute(frame, return_std=True)
    assert to_pandas(imputed).astype(object).equals(expected.impute(X).astype(object))
    assert not to_pandas(imputed).isna().any(axis=None)
    assert nw.from_native(imputed).schema == nw.from_native(frame).schema | {"visits": nw.Float64}
    rows = actual.sample(5)[0]
    assert nw.from_native(rows).schema["colour"] == nw.Categorical
    for result in imputed, sd, rows, semimix.review(actual, frame), actual.candidates_:
        assert type(result) is type(frame)


def test_reordered_columns_are_not_misread(iris, convert_frame):
    X, y = iris
    fitted = MixtureClassifier().fit(convert_frame(X), y)
    reordered = convert_frame(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(reordered)
    fitted.save("m.json")
    np.testing.assert_array_equal(semimix.load("m.json").predict(reordered), fitted.predict(X))


def test_record_batch_keeps_its_names(iris):
    fitted = MixtureClassifier(plain=True).fit(pa.RecordBatch.from_pandas(iris[0]), iris[1])
    assert fitted.feature_names_in_.tolist() == list(iris[0])


@pytest.mark.parametrize("is_ordered", [False, True])  # polars has Categorical and Enum
@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["EU", "NA", "?"]])
def test_declared_levels_are_kept(convert_frame, levels, is_ordered):
    y = np.arange(90) % 3
    frame = convert_frame(pd.DataFrame({"a": pd.Categorical.from_codes(y, levels, is_ordered)}))
    if is_ordered and isinstance(frame, pl.DataFrame):
        frame = frame.cast(pl.Enum(levels))
    # Each class has two levels, as a column that is equivalent to the labels would be excluded.
    target = np.where(np.arange(90) < 80, y, (y + 1) % 3)
    fitted = MixtureClassifier().fit(frame, target)
    np.testing.assert_array_equal(fitted.predict(frame), y)


def test_object_array_matches_frame(mixed_frame):
    X, y = mixed_frame[0].drop(columns="name"), mixed_frame[1]
    expected, actual = MixtureClassifier().fit(X, y), MixtureClassifier().fit(X.to_numpy(), y)
    np.testing.assert_array_equal(actual.predict_proba(X.to_numpy()), expected.predict_proba(X))
    np.testing.assert_array_equal(actual.impute(X.to_numpy()), expected.impute(X).to_numpy())


def test_unchecked_box_is_not_imputed(iris, convert_frame):
    X, y = iris
    frame = convert_frame(X.assign(box=np.where(X["Sepal.Width"] > 3, 1, np.nan)))
    fitted = MixtureClassifier().fit(frame, y)
    assert to_pandas(fitted.impute(frame)).equals(to_pandas(frame))
