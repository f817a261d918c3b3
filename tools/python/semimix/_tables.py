"""Converts arrays and data frames to the binding's requests. narwhals reads every frame."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from . import _labels
from ._labels import Codes, Labels
from ._model import Values, convert_message_indices, run_operation, warn

type Matrix = NDArray[np.float64]
type Frame = Any  # of pandas, polars, pyarrow or any other library that narwhals supports
type TableLike = ArrayLike | Frame
type Table = NDArray[Any] | nw.DataFrame[Any]  # an array holds floats, or objects if it has text
type Columns = Sequence[str | int] | NDArray[Any]
type MissingValues = str | float | Sequence[str | float] | None


class ColumnWarning(UserWarning):
    """A column was excluded from a fit, or some of its cells were reinterpreted."""


@dataclass(frozen=True)
class SparseRows:
    """A sparse matrix, as the values of a request."""

    shape: tuple[int, int]
    request: Values


def convert_sparse(X: TableLike) -> SparseRows | None:
    """None unless X is one of SciPy's sparse matrices or arrays."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    if not scipy_sparse or not scipy_sparse.issparse(X):
        return None
    matrix = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    request = {
        "sparse_starts": matrix.indptr.astype(np.float64),
        "sparse_columns": np.ascontiguousarray(matrix.indices[: matrix.nnz], np.intc),
        "sparse_values": np.ascontiguousarray(matrix.data[: matrix.nnz]),
        "sparse_column_count": matrix.shape[1],
    }
    return SparseRows(matrix.shape, request)


def convert_rows(X: TableLike) -> Table | SparseRows:
    """`convert_table` for the methods that also take sparse rows."""
    return convert_sparse(X) or convert_table(X)


def generate_column_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def get_column_names(table: Table | SparseRows) -> list[str] | None:
    """As in scikit-learn, a frame has names only if all of them are strings."""
    if isinstance(table, np.ndarray | SparseRows):
        return None
    names = table.columns
    return names if all(isinstance(name, str) for name in names) else None


def _require_floats(cells: NDArray[Any]) -> NDArray[Any]:
    """Uses float32 if that is exact, as the library reads either type without a copy."""
    if (cells.dtype == np.float64 or cells.dtype == np.float32) and cells.flags.carray:
        return cells
    dtype = np.float32 if np.can_cast(cells.dtype, np.float32) else np.float64
    return np.require(cells, dtype, ["C", "A"])


def convert_table(X: TableLike) -> Table:
    """Wraps a frame, and converts anything else to a matrix, with a copy only if necessary."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return _require_floats(X)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(X, pyarrow.RecordBatch):  # narwhals takes only a Table
        X = pyarrow.table(X)
    frame: object = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and all(frame.shape):
        return frame
    objects = X if isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 2 else None
    if objects is not None and any(isinstance(cell, str) for cell in objects.flat):
        return objects  # from a mixed frame's to_numpy()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    dtypes = [np.float64, np.float32]
    return _require_floats(check_array(X, dtype=dtypes, ensure_all_finite=False, input_name="X"))


def _is_numeric(dtype: nw.dtypes.DType) -> bool:
    return dtype.is_float() or dtype.is_integer()


def convert_to_matrix(table: Table) -> NDArray[Any] | None:
    """None unless every column has a numeric type."""
    if isinstance(table, np.ndarray):
        return None if table.dtype == object else table
    if table.implementation.is_pandas():  # narwhals takes far longer than a small prediction
        native = table.to_native()
        if all(isinstance(d, np.dtype) and d.kind in "fiu" for d in set(native.dtypes.tolist())):
            return _require_floats(native.to_numpy())
    if all(map(_is_numeric, table.schema.values())):
        return _require_floats(table.to_numpy())
    return None


def read_series(series: nw.Series[Any]) -> Labels:
    dtype = series.dtype
    if _is_numeric(dtype) or dtype == nw.Duration:
        return series.to_numpy()
    return _labels.to_object_array(series.to_list())


def _iterate_columns(table: Table) -> Iterator[tuple[Labels, bool]]:
    """Each column's values, and whether its type declares its levels."""
    if isinstance(table, np.ndarray):
        return ((column, False) for column in table.T)
    return (
        (read_series(series), isinstance(series.dtype, nw.Categorical | nw.Enum))
        for series in map(table.get_column, table.columns)
    )


def _encode_column(values: Labels, name: str, *, is_declared: bool) -> tuple[Labels, list[str]]:
    """The column as numbers, with durations in seconds, or as codes with their levels' names."""
    if values.dtype.kind in "fiu":
        return values, []
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s"), []
    try:
        codes, distinct = _labels.factorise(values)
    except TypeError as error:
        raise ValueError(f"column {name!r} cannot be read: {error}") from None
    types = set(map(type, distinct))
    if any(issubclass(kind, complex | np.complexfloating) for kind in types):
        raise ValueError(f"Complex data not supported, as in column {name!r}")
    levels: list[str] = []
    is_quantity = not is_declared and bool not in types
    if is_quantity and all(issubclass(t, Real | Decimal) for t in types):
        numbers = distinct.astype(np.float64)
    elif is_quantity and all(issubclass(kind, timedelta) for kind in types):
        numbers = np.array([duration.total_seconds() for duration in distinct])
    else:
        numbers, levels = np.arange(len(distinct), dtype=float), _labels.format_names(distinct)
    return np.append(numbers, np.nan)[codes], levels


def create_frame_request(table: Table, names: list[str]) -> Values:
    level_counts, is_declared = np.zeros((2, len(names)), np.intc)
    all_levels = []
    if (matrix := convert_to_matrix(table)) is not None:
        cells = np.ascontiguousarray(matrix.T, np.float64)
    else:
        cells = np.empty(table.shape[::-1])
        for j, (values, has_levels) in enumerate(_iterate_columns(table)):
            cells[j], levels = _encode_column(values, names[j], is_declared=has_levels)
            level_counts[j], is_declared[j] = len(levels), has_levels
            all_levels += levels
    return {
        "cells": cells,
        "names": names,
        "level_counts": level_counts,
        "levels": all_levels,
        "is_declared": is_declared,
    }


def find_inputs(inputs: list[str], names: list[str]) -> list[int] | None:
    """The index of each of a model's inputs in `names`, or None if the two lists are equal."""
    if inputs == names:
        return None
    if not set(inputs) <= set(names):
        names = run_operation("normalise_names", {"names": names})["names"]
    index_by_name = {name: j for j, name in enumerate(names)}
    if absent := [name for name in inputs if name not in index_by_name]:
        raise ValueError(f"X lacks the model's columns {absent}")
    return [index_by_name[name] for name in inputs]


def find_columns(parameter: str, selection: Columns | None, names: list[str]) -> Codes | None:
    """The indices of the columns that `selection` gives by name, by index or as a Boolean mask."""
    if selection is None:
        return None
    items = [selection] if isinstance(selection, str | int | np.integer) else list(selection)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(
                f"`{parameter}` is a mask of length {len(items)}; expected {len(names)}"
            )
        return np.flatnonzero(np.array(items)).astype(np.intc)
    indices = []
    for item in items:
        is_index = isinstance(item, int | np.integer) and not isinstance(item, bool)
        if isinstance(item, str) and item in names:
            indices.append(names.index(item))
        elif is_index and -len(names) <= int(item) < len(names):
            indices.append(int(item) % len(names))
        else:
            raise ValueError(f"`{parameter}` lists {item!r}, which is not a column of X")
    return np.array(indices, np.intc)


def format_markers(missing_values: MissingValues) -> list[str] | None:
    """The names of the missing-value markers. NaN and None need none."""
    if missing_values is None:
        return None
    markers = np.array(missing_values, object).ravel()
    return _labels.format_names(_labels.factorise(markers)[1])


def convert_weights(sample_weight: ArrayLike | None, row_count: int) -> Matrix | None:
    if sample_weight is None:
        return None
    weights = np.require(np.asarray(sample_weight), np.float64, ["C", "A"])
    if weights.ndim == 0:
        weights = np.full(row_count, weights)
    if weights.shape != (row_count,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({row_count},)")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be non-zero")
    return weights


def encode_groups(groups: ArrayLike | None) -> Values:
    if groups is None:
        return {}
    codes, distinct = _labels.factorise(_labels.convert_vector(groups))
    return {"groups": codes, "group_names": _labels.format_names(distinct)}


def warn_about_columns(reply: Values) -> None:
    notes = reply.get("notes", [])
    if excluded := reply.get("excluded.column"):
        pairs = zip(excluded, reply["excluded.reason"], strict=True)
        listing = ", ".join(f"{name} ({reason})" for name, reason in pairs)
        notes = [f"excluded from the fit: {listing}; see `columns` and `categories`", *notes]
    for note in notes:
        warn(convert_message_indices(note), ColumnWarning)
