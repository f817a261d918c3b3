"""Analyses of a fitted estimator, and experiments on the value of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _labels, _results, _tables
from ._base import Families, Seed, create_fit_request
from ._estimators import MixtureClustering
from ._mixture import Mixture
from ._model import run_operation
from ._tables import Columns, Frame, MissingValues, TableLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _format_frame(frame: Frame) -> str:
    if hasattr(frame, "index"):  # pandas would add the index, and omit columns
        return str(frame.to_string(index=False, float_format="{:.3g}".format, na_rep="-"))
    return str(frame)


@dataclass(frozen=True, repr=False, eq=False)
class Experiment:
    """The results of `experiment`, with errors as fractions.

    Attributes
    ----------
    methods : data frame
        For each number of labels and each method: the mean `error`, its `change` from the
        supervised method's, the margins of their 95% intervals, and the splits that it `lost` or
        on which it `failed`.
    trials : data frame
        One row for each fit.
    """

    methods: Frame
    trials: Frame

    def __repr__(self) -> str:
        return _format_frame(self.methods)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws each method's error against the number of labels, with matplotlib."""
        from ._plots import plot_experiment

        return plot_experiment(ax, self.methods)


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap:
    """The results of `bootstrap`. `lower` and `upper` bound 95% intervals.

    Attributes
    ----------
    clusters : data frame
        Each cluster's `share`, and its `stability`: the mean Jaccard index with the most similar
        cluster of a refit. A cluster below 0.75 is unreliable.
    means : data frame
        Each cluster's `mean` of each column. For a category, it is the frequency of the cluster's
        most frequent `level`.
    n_refits : int
        The number of resamples that could be fitted.
    """

    clusters: Frame
    means: Frame
    n_refits: int

    def __repr__(self) -> str:
        return _format_frame(self.clusters)


def experiment(
    X: TableLike,
    y: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    percentages: bool = False,
    at_random: bool = False,
    methods: Sequence[str] | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    covariance_type: Families = None,
    columns: Columns | None = None,
    categories: Columns | None = None,
    missing_values: MissingValues = None,
    random_state: Seed = None,
    n_threads: int | None = None,
    verbose: bool = False,
) -> Experiment:
    """Withholds all but a few labels, and compares five methods on the same random splits.

    Parameters
    ----------
    labels : list of numbers, default (2, 5, 20)
        The labels to keep in each class, or with `percentages` the per cent of its rows.
    groups : array-like, optional
        A value for each row, which is equal for replicates of one specimen.
    at_random : bool
        Draw that many labels from the whole table, and not from each class.
    methods : list of str, optional
        Any of "supervised", "textbook", "semi", "cluster" and "ceiling"; by default all.
    repeats : int, default 10
        The number of random splits.
    test_size : float, default 0.3
        The fraction of each class to score. With 0, the rows whose labels were withheld are scored.

    See `Mixture` for the other parameters.
    """
    vector = _labels.convert_target(y, "experiment")
    classes, codes = _labels.encode_labels(vector, minus_one_is_unlabelled=False)
    settings = {
        "budgets": None if labels is None else np.array(labels, np.float64).ravel(),
        "percentages": percentages,
        "at_random": at_random,
        "methods": methods,
        "repeats": repeats,
        "test_size": test_size,
        "covariance_type": covariance_type,
        "columns": columns,
        "categories": categories,
        "missing_values": missing_values,
        "random_state": random_state,
        "n_threads": n_threads,
        "verbose": verbose,
        "labels": codes,
        "class_names": _labels.format_names(classes),
    }
    table = _tables.convert_table(X)
    reply = run_operation("experiment", create_fit_request(settings, table, None, groups))
    _tables.warn_about_columns(reply)
    backend = _results.get_backend(table)
    return Experiment(
        _results.create_frame(_results.extract_columns(reply, "methods"), backend),
        _results.create_frame(_results.extract_columns(reply, "trials"), backend),
    )


def review(
    estimator: Mixture, X: TableLike, y: ArrayLike | None = None, *, limit: int = 10
) -> Frame:
    """Up to `limit` rows to label next, and as many whose label to check.

    The `action` is "label" for an unlabelled row with an uncertain prediction, and `other` is then
    the second most probable class. It is "check" for a row whose label, `other`, is not its
    prediction. A pandas frame has the rows' index in X, and any other has the column `row`.
    """
    table = estimator._check_table(X)
    label_request, class_labels = estimator._encode_known_labels(y)
    request = estimator._create_request(table) | label_request | {"limit": limit}
    columns = _results.extract_columns(run_operation("review", request), "review")
    rows = columns["row"] = columns["row"].astype(np.intp)
    for name in "predicted", "other":
        columns[name] = class_labels.take(columns[name])
    frame = _results.create_frame(columns, _results.get_backend(table))
    if not hasattr(frame, "index"):
        return frame
    return _results.copy_index(frame.drop(columns="row").set_axis(rows), table, rows)


def importance(estimator: Mixture, X: TableLike, y: ArrayLike) -> Frame:
    """The change in each score when each column in turn is missing, most important column first.

    A classifier is scored by `brier`, `log_loss` and `error`, and clusters by their
    `adjusted_rand_index` with `y`. Use rows that the estimator was not fitted to.
    """
    table = estimator._check_table(X)
    vector = _labels.convert_target(y, "importance")
    request = estimator._create_request(table) | estimator._encode_known_labels(vector)[0]
    columns = _results.extract_columns(run_operation("importance", request), "importance")
    keys = -columns["brier"] if "brier" in columns else columns["adjusted_rand_index"]
    order = np.argsort(keys, kind="stable")
    columns = {name: np.asarray(values)[order] for name, values in columns.items()}
    return _results.create_frame(columns, _results.get_backend(table))


def bootstrap(
    estimator: MixtureClustering,
    X: TableLike,
    n_resamples: int = 100,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Bootstrap:
    """Clusters resamples of the rows, to measure how stable the estimator's clusters are.

    `X`, `sample_weight` and `groups` must be those of the fit.
    """
    table = estimator._check_table(X)
    request = estimator._create_fit_request(table, sample_weight, groups)
    request |= {"model": estimator.model_._handle, "n_resamples": n_resamples}
    reply = run_operation("bootstrap", request)
    frames = []
    for name in "clusters", "means":
        columns = _results.extract_columns(reply, name)
        columns["cluster"] = estimator._class_labels.take(columns["cluster"])
        frames.append(_results.create_frame(columns, _results.get_backend(table)))
    return Bootstrap(frames[0], frames[1], int(reply["refit_count"]))
