"""Chooses the first rows to label, and acts on an estimator's probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _labels, _results, _tables
from ._base import Priors, create_fit_request
from ._mixture import Mixture
from ._model import Values, run_operation
from ._tables import Columns, Frame, Matrix, MissingValues, TableLike


def select_rows(
    X: TableLike,
    n: int = 20,
    *,
    columns: Columns | None = None,
    categories: Columns | None = None,
    missing_values: MissingValues = None,
    n_threads: int | None = None,
) -> NDArray[np.intp]:
    """The positions, from 0, of the first `n` rows to label in a table that has no labels.

    See `Mixture` for the other parameters.
    """
    settings = {
        "n": n,
        "columns": columns,
        "categories": categories,
        "missing_values": missing_values,
        "random_state": None,
        "n_threads": n_threads,
    }
    request = create_fit_request(settings, _tables.convert_table(X), None, None)
    reply = run_operation("select", request)
    _tables.warn_about_columns(reply)
    return np.asarray(reply["rows"], np.intp)


def _convert_costs(estimator: Mixture, costs: ArrayLike) -> Matrix:
    """The costs in the order of the model's classes, as a vector."""
    model_labels = estimator._class_labels.tolist()
    labels = getattr(estimator, "classes_", estimator._class_labels).tolist()
    if hasattr(costs, "loc"):
        costs = costs.loc[labels, labels]
    matrix = np.asarray(costs, np.float64)
    if matrix.shape != (len(labels), len(labels)):
        raise ValueError(f"`costs` has shape {matrix.shape}; expected {(len(labels),) * 2}")
    indices = [labels.index(label) for label in model_labels]
    return matrix[np.ix_(indices, indices)].ravel()


def decide(
    estimator: Mixture,
    X: TableLike,
    *,
    coverage: float | None = None,
    max_error: float | None = None,
    costs: ArrayLike | None = None,
    explain: int | None = None,
    priors: Priors = None,
) -> Frame:
    """A frame of each row's `class` and its `probability`.

    Parameters
    ----------
    coverage : float, optional
        Adds `set`, a list of classes that holds the true one at this rate or more.
    max_error : float, optional
        Leaves `class` missing on the least certain rows, so that the expected error of the rest is
        at most this.
    costs : array-like, optional
        Picks the class of least expected cost. It has a row for each true class and a column for
        each predicted one, in the order of `classes_`, or by label in a pandas frame.
    explain : int, optional
        Adds `explanation`, a list of up to this many columns that most favour the class over the
        runner-up.
    priors : optional
        As for `predict_proba`. It cannot be combined with `coverage` or `max_error`.
    """
    table = estimator._check_table(X)
    request = estimator._create_request(table) | {
        "coverage": coverage,
        "max_error": max_error,
        "costs": None if costs is None else _convert_costs(estimator, costs),
        "explain": explain,
        "priors": estimator._convert_priors(priors),
    }
    reply = run_operation("decide", request)
    _tables.warn_about_columns(reply)
    labels, row_count = estimator._class_labels, len(reply["classes"])
    columns: Values = {
        "class": _labels.to_object_array([*labels.tolist(), None])[reply["classes"]],
        "probability": reply["probabilities"],
    }
    if coverage:
        sets = reply["sets"].reshape(row_count, -1)
        columns["set"] = [labels[flags > 0].tolist() for flags in sets]
    if explain:
        names = estimator.model_._description["inputs"]
        lists = reply["explanations"].reshape(row_count, -1).tolist()
        columns["explanation"] = [[names[j] for j in indices if j >= 0] for indices in lists]
    frame = _results.create_frame(columns, _results.get_backend(table))
    return _results.copy_index(frame, table, slice(None))


def estimate_priors(estimator: Mixture, X: TableLike) -> dict[Any, float]:
    """The proportion of each class among the rows of X, which can be passed as `priors`."""
    request = estimator._create_request(estimator._check_table(X))
    priors = run_operation("estimate_priors", request)["priors"].tolist()
    absent = dict.fromkeys(getattr(estimator, "classes_", estimator._class_labels).tolist(), 0.0)
    return absent | dict(zip(estimator._class_labels.tolist(), priors, strict=True))
