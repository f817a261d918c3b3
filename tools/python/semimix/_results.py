"""Converts the binding's replies to arrays, and to data frames of the caller's library."""

from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _labels, _tables
from ._labels import Labels
from ._model import Values
from ._tables import Frame, Matrix, SparseRows, Table


def get_backend(table: Table | SparseRows) -> nw.Implementation | None:
    return None if isinstance(table, np.ndarray | SparseRows) else table.implementation


def create_frame(columns: Values, backend: nw.Implementation | None) -> Frame:
    """With no `backend`, a pandas frame, or `columns` itself if pandas is not installed."""
    if backend is None and not find_spec("pandas"):
        return columns
    # From a list, each library infers a type; from an array of objects, polars does not.
    columns = {
        name: values.tolist() if getattr(values, "dtype", None) == np.dtype(object) else values
        for name, values in columns.items()
    }
    return nw.from_dict(columns, backend=backend or "pandas").to_native()  # type: ignore[arg-type]


def extract_columns(reply: Values, table_name: str) -> Values:
    """The values of `reply` that are named `table_name.column`."""
    prefix = table_name + "."
    return {key.removeprefix(prefix): reply[key] for key in reply if key.startswith(prefix)}


def copy_index(frame: Frame, source: Table, rows: NDArray[np.intp] | slice) -> Frame:
    """Gives `frame` the index of those `rows` of `source`, if both are pandas frames."""
    index = None if isinstance(source, np.ndarray) else nw.maybe_get_index(source)
    return frame if index is None else frame.set_axis(index[rows])


def decode_rows(
    x: Matrix, names: list[str], levels: list[list[str]], backend: nw.Implementation | None
) -> Frame:
    """A frame in which each category's codes are replaced by its levels."""
    columns: Values = dict(zip(names, x.T, strict=True))
    categories = {name: levels[j] for j, name in enumerate(names) if levels[j]}
    for name, level_names in categories.items():
        values = _labels.to_object_array([*_labels.parse_names(level_names).tolist(), None])
        columns[name] = values[np.nan_to_num(columns[name], nan=-1).astype(int)]
    native = create_frame(columns, backend)
    if isinstance(native, dict):
        return native
    frame = nw.from_native(native, eager_only=True)
    # Only pandas has categories whose levels are not strings.
    is_pandas = frame.implementation.is_pandas()
    declared = [name for name in categories if is_pandas or frame.schema[name] == nw.String]
    return frame.with_columns(frame[name].cast(nw.Categorical) for name in declared).to_native()


def _impute_levels(values: Labels, codes: Matrix, levels: list[str], markers: list[str]) -> Labels:
    """Replaces each missing value by its imputed level, in the type of the other values."""
    value_codes, distinct = _labels.factorise(values)
    names = _labels.format_names(distinct)
    is_missing = np.array([*(name in markers for name in names), True])[value_codes]
    if not is_missing.any():
        return values
    examples = distinct.tolist()
    defaults = _labels.parse_names(levels).tolist()
    if examples and isinstance(examples[0], str):
        defaults = levels
    elif examples and isinstance(examples[0], int | float) and not isinstance(defaults[0], str):
        defaults = list(map(type(examples[0]), defaults))
    indices = _labels.match_names(levels, names).tolist()
    choices = [
        examples[i] if i >= 0 else default for i, default in zip(indices, defaults, strict=True)
    ]
    imputed = values.astype(object)
    imputed[is_missing] = _labels.to_object_array(choices)[codes[is_missing].astype(int)]
    return imputed


def _impute_numbers(values: Labels, numbers: Matrix) -> Labels:
    """The column of imputed `numbers`, in the type of `values` if that can hold them."""
    if values.dtype.kind == "m":
        durations = (numbers * 1e6).round().astype("timedelta64[us]").astype(values.dtype)
        return np.where(np.isnat(values), durations, values) if np.isnat(values).any() else values
    if values.dtype.kind in "fiu" and np.array_equal(values, numbers):
        return values
    return numbers.astype(values.dtype) if values.dtype.kind == "f" else numbers


def _create_level_series(original: nw.Series[Any], values: list[Any]) -> nw.Series[Any]:
    """A series of `values`, with the type of `original` if that can hold them."""
    dtype, backend = original.dtype, original.implementation
    is_untyped = original.null_count() == len(original)
    if backend.is_pandas():  # narwhals would lose the order of categories, and nullable types
        native = original.to_native()
        if isinstance(dtype, nw.Categorical | nw.Enum):
            native = native.cat.add_categories(sorted(set(values) - set(native.cat.categories)))
        elif is_untyped:
            native = native.astype(object)
        series = nw.get_native_namespace(original).Series(values, native.index, native.dtype)
        result: nw.Series[Any] = nw.from_native(series, series_only=True)
        return result.alias(original.name)
    result = nw.new_series(original.name, values, backend=backend)
    if isinstance(dtype, nw.Enum):
        return result.cast(dtype) if set(values) <= set(dtype.categories) else result
    if dtype == nw.Categorical:
        return result.cast(dtype) if result.dtype == nw.String else result
    return result if is_untyped else result.cast(dtype)


def apply_imputation(
    table: Table, inputs: list[int], x: Matrix, levels: list[list[str]], markers: list[str]
) -> Matrix | Frame:
    """A copy of `table` whose columns `inputs` have their missing cells taken from `x`."""

    def impute_column(values: Labels, j: int) -> Labels:
        if "" in levels[j]:  # a checkbox, whose empty cells are a level
            return values
        if levels[j]:
            return _impute_levels(values, x[:, j], levels[j], markers)
        return _impute_numbers(values, x[:, j])

    if isinstance(table, np.ndarray):
        names = [name for level_names in levels for name in level_names if name]
        has_text = any(_labels.parse_names([name]).dtype == object for name in names)
        array = table.astype(object if has_text or table.dtype == object else np.float64)
        for j, index in enumerate(inputs):
            array[:, index] = impute_column(array[:, index], j)
        return array
    replacements = []
    for j, index in enumerate(inputs):
        original = table[:, index]
        values = _tables.read_series(original)
        imputed = impute_column(values, j)
        if imputed is values:
            continue
        if levels[j]:
            replacements.append(_create_level_series(original, imputed.tolist()))
        else:
            replacements.append(nw.new_series(original.name, imputed, backend=table.implementation))
    result = table.clone().with_columns(replacements)
    if table.implementation.is_pyarrow() and result.schema != table.schema:
        return result.to_native().replace_schema_metadata()  # it may record the old pandas types
    return result.to_native()
