"""Standard errors of a clustering."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import _results
from ._estimators import MixtureClustering
from ._model import run_operation
from ._tables import Frame, TableLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def infer_parameters(
    estimator: MixtureClustering,
    X: TableLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Frame:
    """Lists each cluster's share, means, standard deviations and level probabilities.

    Each has a `standard_error`, and a 95% interval from `lower` to `upper`. `X`, `sample_weight`
    and `groups` must be those of the fit.
    """
    table = estimator._check_table(X)
    request = estimator._create_fit_request(table, sample_weight, groups)
    reply = run_operation("infer", request | {"model": estimator.model_._handle, "has_rows": True})
    columns = _results.extract_columns(reply, "estimates")
    columns["cluster"] = estimator._class_labels.take(columns["cluster"])
    return _results.create_frame(columns, _results.get_backend(table))


def plot_profile(estimator: MixtureClustering, *, ax: "Axes | None" = None) -> "Axes":
    """Draws each cluster's means, or else its level probabilities, with 95% intervals."""
    from ._plots import plot_estimates

    reply = run_operation("infer", {"model": estimator.model_._handle})
    return plot_estimates(ax, reply, estimator._class_labels)
