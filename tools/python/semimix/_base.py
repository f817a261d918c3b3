"""An estimator's state, and the requests that it makes of the binding."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from . import _labels, _results, _tables
from ._labels import Labels
from ._model import FilePath, Model, Values, run_operation, warn
from ._tables import Matrix, MissingValues, SparseRows, Table, TableLike

type Families = str | Sequence[str] | None
type Range = int | tuple[int, int] | range | None
type Seed = int | np.random.RandomState | np.random.Generator | None
type InitialModel = Model | EstimatorBase | FilePath | None
type Priors = Mapping[Any, float] | ArrayLike | Literal["equal"] | None


def draw_seed(random_state: Seed) -> int | None:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32))
    return random_state


def create_fit_request(
    settings: Values,
    table: Table | SparseRows,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
) -> Values:
    request: Values = settings | {
        "random_state": draw_seed(settings["random_state"]),
        "missing_values": _tables.format_markers(settings["missing_values"]),
        "weights": _tables.convert_weights(sample_weight, table.shape[0]),
        **_tables.encode_groups(groups),
    }
    for name in "n_clusters", "components", "new_classes":
        if type(span := request.get(name)) is range and span and span.step == 1:
            request[name] = span[0], span[-1]
    if isinstance(table, SparseRows):
        for name in "columns", "categories", "missing_values":
            if request[name] is not None:
                raise ValueError(f"`{name}` is not available for a sparse X")
        return request | table.request
    column_count = table.shape[1]
    is_matrix = isinstance(table, np.ndarray) and table.dtype != object
    if is_matrix and request["columns"] is None and request["categories"] is None:
        if request["missing_values"] is None:
            return request | {"x": table}
        request["columns"] = range(column_count)  # the reader would exclude apparent identifiers
    names = _tables.get_column_names(table) or _tables.generate_column_names(column_count)
    for name in "columns", "categories":
        request[name] = _tables.find_columns(name, request[name], names)
    return request | _tables.create_frame_request(table, names)


class EstimatorBase(BaseEstimator):  # type: ignore[misc]
    init: InitialModel
    missing_values: MissingValues
    n_threads: int | None
    random_state: Seed
    verbose: bool

    model_: Model
    n_features_in_: int
    feature_names_in_: Labels
    _class_labels: Labels  # the label of each of the model's classes, in the model's order
    _probability_columns: NDArray[np.intp] | None = (
        None  # their indices in `classes_`, if it differs
    )
    _input_indices: list[int] | None  # of the model's inputs in X; None if they are all its columns
    _fit_reply: Values  # empty for a loaded model
    _backend: nw.Implementation | None  # of the frame of the fit

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def _get_model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self.model_

    def _get_initial_model(self) -> Model | None:
        if self.init is None or isinstance(self.init, Model):
            return self.init
        if isinstance(self.init, EstimatorBase):
            return self.init._get_model()
        if isinstance(self.init, str | os.PathLike):
            return Model.load(self.init)
        raise ValueError("`init` must be a Model, a fitted estimator or the path of a model file")

    def _create_fit_request(
        self, table: Table | SparseRows, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Values:
        request = create_fit_request(self.__dict__, table, sample_weight, groups)
        initial = request["init"] = self._get_initial_model()
        return request | {"initial_model": initial and initial._handle}

    def _fit(self, table: Table | SparseRows, request: Values) -> Values:
        row_count, column_count = table.shape
        if row_count == 1:
            raise ValueError("a mixture cannot be fitted to 1 sample")
        reply = run_operation("fit", request)

        self.model_ = Model(reply.pop("model"))
        self._fit_reply, self._backend = reply, _results.get_backend(table)
        self.n_features_in_ = column_count
        self.__dict__.pop("feature_names_in_", None)
        if names := _tables.get_column_names(table):
            self.feature_names_in_ = np.array(names, dtype=object)
        self._input_indices = None
        if "cells" in request:
            self._input_indices = _tables.find_inputs(reply["inputs"], request["names"])
            _tables.warn_about_columns(reply)
        if self.verbose:
            print(f"done after {reply['iteration_count']:.0f} iterations")
        if reply["reached_max_iterations"]:
            warn("the fit reached `max_iter` before it converged", ConvergenceWarning)
        return reply

    def _update(
        self, table: Table, labels: Values, sample_weight: ArrayLike | None, decay: float
    ) -> None:
        """Adds the rows of a table from `_check_table` to the model."""
        request = self._create_request(table) | labels
        request["weights"] = _tables.convert_weights(sample_weight, table.shape[0])
        request["unlabelled_weight"] = vars(self).get("unlabelled_weight")
        reply = run_operation("update", request | {"decay": decay})
        self.model_ = Model(reply.pop("model"))
        _tables.warn_about_columns(reply)
        if self._fit_reply:  # its summary and candidates describe the earlier model
            kept = {key: self._fit_reply[key] for key in self._fit_reply.keys() & {"inputs"}}
            self._fit_reply = kept | {"is_updated": True}

    def _check_table(self, X: TableLike) -> Table:
        """Converts X, and checks its columns against those of the fit."""
        self._get_model()
        table = _tables.convert_table(X)
        names, fitted_names = _tables.get_column_names(table), vars(self).get("feature_names_in_")
        expected = None if fitted_names is None else fitted_names.tolist()
        if not self._fit_reply and names and expected:  # a file does not record excluded columns
            return table
        if names != expected or table.shape[1] != self.n_features_in_:
            native = table if isinstance(table, np.ndarray) else table.to_native()
            validate_data(self, native, reset=False, skip_check_array=True)
        return table

    def _check_rows(self, X: TableLike) -> Table | SparseRows:
        """`_check_table` for the methods that also take sparse rows."""
        rows = _tables.convert_sparse(X)
        if rows is None:
            return self._check_table(X)
        self._get_model()
        if self._fit_reply:  # a file does not record the number of sparse columns
            validate_data(self, X, reset=False, skip_check_array=True)
        return rows

    def _find_inputs(self, table: Table) -> list[int] | None:
        names = None if self._fit_reply else _tables.get_column_names(table)
        if names and hasattr(self, "feature_names_in_"):  # a loaded model matches columns by name
            return _tables.find_inputs(self.feature_names_in_.tolist(), names)
        return self._input_indices

    def _create_request(self, table: Table | SparseRows) -> Values:
        """A request to apply the model to a table from `_check_table`."""
        request: Values = {"model": self.model_._handle, "n_threads": self.n_threads}
        if isinstance(table, SparseRows):
            return request | table.request
        if (indices := self._find_inputs(table)) is not None:
            table = table.take(indices, 1) if isinstance(table, np.ndarray) else table[:, indices]
        markers = _tables.format_markers(self.missing_values)
        x = _tables.convert_to_matrix(table) if markers is None else None
        if x is table and self._fit_reply and "inputs" not in self._fit_reply:  # fitted to a matrix
            return request | {"x": x}
        description = self.model_._description
        if x is None or description["levels"]:
            request["missing_values"] = markers
            return request | _tables.create_frame_request(table, description["inputs"])
        return request | {"x": x, "names": None if x is table else description["inputs"]}

    def _convert_priors(self, priors: Priors) -> Matrix | str | None:
        """The priors in the order of the model's classes."""
        if priors is None or isinstance(priors, str):
            return priors
        labels = getattr(self, "classes_", self._class_labels).tolist()
        if hasattr(priors, "keys"):  # a mapping, or a pandas series such as value_counts() gives
            prior_by_label = dict(priors)  # type: ignore[arg-type]
        elif np.shape(priors) == (len(labels),):
            prior_by_label = dict(zip(labels, np.asarray(priors), strict=True))
        else:
            raise ValueError(f"`priors` has shape {np.shape(priors)}; expected ({len(labels)},)")
        if set(prior_by_label) != set(labels):
            raise ValueError(f"`priors` has the keys {list(prior_by_label)}; expected {labels}")
        return np.array(
            [prior_by_label[label] for label in self._class_labels.tolist()], np.float64
        )

    def _predict(
        self, table: Table | SparseRows, output: str, priors: Priors = None
    ) -> NDArray[Any]:
        request = self._create_request(table)
        request["output"], request["priors"] = output, self._convert_priors(priors)
        reply = run_operation("predict", request)
        if len(reply) > 1:
            _tables.warn_about_columns(reply)
        result: NDArray[Any] = reply["result"]
        return result

    def _encode_known_labels(self, y: ArrayLike | None) -> tuple[Values, Labels]:
        """Encodes `y` as the model's classes, followed by any that the model lacks.

        Returns the values for a request, and the label of each code.
        """
        if y is None:
            return {}, self._class_labels
        known = self._class_labels.tolist()
        vector = _labels.convert_vector(y)
        classes, codes = _labels.encode_labels(vector, minus_one_is_unlabelled=-1 not in known)
        names = _labels.format_names(classes)
        indices = _labels.match_names(names, _labels.format_names(known))
        unknown = np.flatnonzero(indices < 0)
        indices[unknown] = len(known) + np.arange(len(unknown))
        class_names = list(self.model_._description["classes"])
        for i in unknown:  # the label 3 is unknown to 3 clusters, yet the model has the name "3"
            class_names.append(f"{names[i]} in y" if names[i] in class_names else names[i])
        labels = self._class_labels
        if len(unknown):
            labels = np.array(known + classes[unknown].tolist(), object)
        codes = np.append(indices, np.intc(_labels.MISSING_CODE))[codes]
        return {"labels": codes, "class_names": class_names}, labels
