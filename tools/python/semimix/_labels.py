"""Converts labels and levels among Python's values, the library's codes and a model's names."""

from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from ._model import run_operation

type Labels = NDArray[Any]
type Codes = NDArray[np.intc]

MISSING_CODE = -1


def format_names(values: Iterable[object]) -> list[str]:
    """The names that the command would read from a file, where 1.0 is written as 1."""
    return [
        str(int(value) if isinstance(value, float | np.floating) and value.is_integer() else value)
        for value in (values.tolist() if isinstance(values, np.ndarray) else values)
    ]


def parse_names(names: list[str]) -> Labels:
    """Booleans or integers if all the names are written so, and otherwise the names."""
    if set(names) <= {"False", "True"}:
        return np.array([name == "True" for name in names])
    try:
        integers = np.array([int(name) for name in names])
    except ValueError:
        return np.array(names, dtype=object)
    return integers if format_names(integers) == names else np.array(names, dtype=object)


def match_names(names: list[str], candidates: list[str]) -> Codes:
    """The index of each name among `candidates`, or -1. True matches 1, and False matches 0."""
    indices: Codes = run_operation("match_names", {"names": names, "candidates": candidates})[
        "indices"
    ]
    return indices


def to_object_array(values: list[Any]) -> Labels:
    return np.fromiter(values, object, len(values))


def convert_vector(values: ArrayLike) -> Labels:
    """A one-dimensional array in which missing values have not changed the type of the others."""
    if type(values) is not np.ndarray:
        series: Any = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(series, nw.Series) and series.null_count():
            values = series.to_numpy() if series.dtype.is_float() else series.to_list()
    vector = np.array(values, object) if isinstance(values, list | tuple) else np.asarray(values)
    return vector if vector.ndim == 1 else column_or_1d(vector, warn=True)


def convert_target(y: ArrayLike | None, caller: str) -> Labels:
    if y is None:
        raise ValueError(f"{caller} requires y to be passed, but the target y is None")
    return convert_vector(y)


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)  # noqa: PLR0124 (NaN and NaT)
    except TypeError:  # pandas.NA has no truth value
        return True


def factorise(vector: Labels) -> tuple[Codes, Labels]:
    """Each element's index among the distinct values, or MISSING_CODE, and those values."""
    if vector.dtype.kind in "iubf":
        distinct, inverse = np.unique(vector, return_inverse=True)
        is_missing = np.isnan(distinct)  # NaN sorts last
        codes = np.where(is_missing[inverse], MISSING_CODE, inverse).astype(np.intc)
        return codes, distinct[~is_missing]
    elements = vector.tolist()
    code_by_value = dict.fromkeys(elements, MISSING_CODE)
    values = [value for value in code_by_value if not _is_missing(value)]
    code_by_value.update(zip(values, range(len(values)), strict=True))
    codes = np.fromiter(map(code_by_value.__getitem__, elements), np.intc, len(elements))
    return codes, to_object_array(values).astype(vector.dtype)


def encode_labels(y: Labels, *, minus_one_is_unlabelled: bool) -> tuple[Labels, Codes]:
    """The sorted classes, and each row's index among them, or MISSING_CODE if it is unlabelled."""
    if y.dtype.kind == "i" and len(y):
        shifted = np.add(y, 1, dtype=np.intp)
        if shifted.view(np.uintp).max() <= len(y):  # a counting sort, for small integers from -1
            is_present = np.bincount(shifted) > 0
            is_present[0] &= not minus_one_is_unlabelled
            indices = is_present.cumsum(dtype=np.intc) - 1
            return (is_present.nonzero()[0] - 1).astype(y.dtype), indices.take(shifted)
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported in y")
    codes, distinct = factorise(y)
    values = distinct.tolist()
    markers = (-1, "-1", "") if minus_one_is_unlabelled else ()
    labelled = (i for i, value in enumerate(values) if value not in markers)
    try:
        order = sorted(labelled, key=values.__getitem__)
    except TypeError:
        raise ValueError("Unknown label type: y mixes strings with other values") from None
    classes = distinct[order]
    if classes.dtype == object and not any(isinstance(value, str) for value in classes):
        classes = np.array(classes.tolist())
    if classes.dtype.kind not in "iubUO" and (
        classes.dtype.kind != "f" or not all(value.is_integer() for value in classes.tolist())
    ):
        raise ValueError("Unknown label type: continuous. y must hold integers or strings")
    indices = np.full(len(values) + 1, MISSING_CODE, np.intc)  # the last is for MISSING_CODE
    indices[order] = np.arange(len(order))
    return classes, indices[codes]
