"""The public methods and attributes that the three estimators share."""

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from . import _results, _tables
from ._base import EstimatorBase, Priors, Seed, draw_seed
from ._labels import Codes, Labels
from ._model import FilePath, Summary, run_operation
from ._tables import Columns, Frame, Matrix, TableLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Mixture(EstimatorBase):
    """The base of the three estimators, with the parameters and methods that all have.

    Parameters
    ----------
    covariance_type : str or list of str, optional
        The families to choose among: "full", "tied", "diag", "spherical", mclust's codes such as
        "VEV", or "auto" for all 14.
    criterion : {"bic", "icl", "aic"}
        The criterion that compares candidates when cross-validation does not.
    plain : bool
        Textbook maximum likelihood, with no prior and no cross-validation.
    columns : list of str or int, or a Boolean mask, optional
        The columns to fit. By default, all of an array's, and all of a frame's except free text,
        dates, row numbers and identifiers.
    categories : list of str or int, or a Boolean mask, optional
        Columns to fit as categories, even if they are numeric or would be excluded.
    missing_values : str, number or a list of those, optional
        The markers of a missing cell, such as -99, in place of "?", "NA" and the like. NaN, None
        and nulls are always missing. A model file does not store them.
    column_transform : {"auto", "none", "asinh"}
        Whether skewed columns are transformed.
    dimensions : {"auto", "all"} or int
        The number of principal components to keep.
    init : Model, fitted estimator or path, optional
        A model to start from. With `plain` or `tol=0`, EM continues from its parameters. Otherwise
        the search normally runs again, and keeps its number of clusters.
    max_iter, n_init : int, optional
        The maximum number of iterations, and the random initialisations for each size of model.
    tol : float, optional
        Stop when the estimated remaining gain in log-likelihood per row is below this.
    precision : {"auto", "single", "double"}
        The floating-point precision of EM. "auto" searches in single and finishes in double.
    random_state : int, RandomState or Generator, optional
        None is the command's default seed, so a fit is always reproducible.
    n_threads : int, optional
        By default, all processors. The result does not depend on it.
    verbose : bool
        Print the progress of a fit, about once a second.
    """

    def predict(self, X: TableLike, *, priors: Priors = None) -> Labels:
        """The most probable class or cluster of each row. `priors` is as for `predict_proba`."""
        codes = self._predict(self._check_rows(X), "classes", priors)
        return self._class_labels.take(codes)

    def predict_proba(self, X: TableLike, *, priors: Priors = None) -> Matrix:
        """Each row's probability of each of `classes_`, or of each cluster and then any noise.

        `priors` replaces the fitted class priors, and is scaled to sum to 1. It is "equal", a
        mapping from labels to numbers, or a number for each column of the result.
        """
        posteriors = self._predict(self._check_rows(X), "posteriors", priors)
        if self._probability_columns is None:
            return posteriors
        probabilities = np.zeros((len(posteriors), len(self.classes_)))
        probabilities[:, self._probability_columns] = posteriors
        return probabilities

    def score_samples(self, X: TableLike) -> Matrix:
        """The log density of each row's observed cells."""
        return self._predict(self._check_rows(X), "log_densities")

    def bic(self, X: TableLike) -> float:
        """The Bayesian information criterion of `score_samples(X)`. Lower is better."""
        log_densities = self.score_samples(X)
        penalty = self._get_parameter("parameter_count") * np.log(len(log_densities))
        return float(penalty - 2 * log_densities.sum())

    def aic(self, X: TableLike) -> float:
        """Akaike's information criterion of `score_samples(X)`. Lower is better."""
        return float(2 * self._get_parameter("parameter_count") - 2 * self.score_samples(X).sum())

    def find_outliers(
        self, X: TableLike, fraction: float = 0.01, *, random_state: Seed = None
    ) -> NDArray[np.bool_]:
        """Whether each row's density is below the `fraction` quantile of the model's own draws."""
        request = self._create_request(self._check_table(X))
        request |= {"fraction": fraction, "random_state": draw_seed(random_state)}
        return np.asarray(run_operation("outliers", request)["is_outlier"], bool)

    def sample(
        self, n_samples: int = 1, *, label: object = None, random_state: Seed = None
    ) -> tuple[Matrix | Frame, Labels]:
        """Random rows, and their classes. `label` draws from one class alone.

        The rows are a frame if the model's columns have names or categories. With no
        `random_state` here or in the estimator, NumPy's global generator supplies the seed.
        """
        model, labels = self._get_model(), self._class_labels.tolist()
        if label is not None and label not in labels:
            raise ValueError(f"the model has no class {label!r}")
        seeds = (random_state, self.random_state, check_random_state(None))
        request = {
            "model": model._handle,
            "n_samples": n_samples,
            "only_class": None if label is None else labels.index(label),
            "random_state": draw_seed(next(seed for seed in seeds if seed is not None)),
        }
        reply = run_operation("sample", request)
        x = reply["x"]
        if hasattr(self, "feature_names_in_") or model._description["levels"]:
            x = _results.decode_rows(x, model._description["inputs"], model._levels, self._backend)
        return x, self._class_labels.take(reply["classes"])

    @overload
    def impute(
        self, X: TableLike, y: ArrayLike | None = None, *, return_std: Literal[False] = False
    ) -> Matrix | Frame: ...
    @overload
    def impute(
        self, X: TableLike, y: ArrayLike | None = None, *, return_std: Literal[True]
    ) -> tuple[Matrix | Frame, Matrix | Frame]: ...
    def impute(
        self, X: TableLike, y: ArrayLike | None = None, *, return_std: bool = False
    ) -> object:
        """A copy of X with each missing cell imputed from the row's other cells and any label.

        A number gets its conditional mean, and a category its most probable level. `return_std`
        adds a table of the model's columns: each imputed number's standard deviation, the
        probability that each imputed level is wrong, and 0 elsewhere.
        """
        table = self._check_table(X)
        label_request, labels = self._encode_known_labels(y)
        if unknown := labels[len(self._class_labels) :].tolist():
            raise ValueError(f"y has labels that the model lacks: {unknown}")
        request = self._create_request(table) | label_request | {"sd": return_std}
        reply = run_operation("impute", request)
        imputed, sd, levels = reply["x"], reply.get("sd"), self.model_._levels
        indices = self._find_inputs(table)
        if "x" not in request or indices is not None or not isinstance(table, np.ndarray):
            indices = indices or list(range(len(levels)))
            markers = _tables.format_markers(self.missing_values) or []
            imputed = _results.apply_imputation(table, indices, imputed, levels, markers)
            if sd is not None and not isinstance(table, np.ndarray):
                columns = dict(zip(table[:, indices].columns, sd.T, strict=True))
                sd = _results.create_frame(columns, table.implementation)
                sd = _results.copy_index(sd, table, slice(None))
        return (imputed, sd) if return_std else imputed

    def save(self, path: FilePath) -> None:
        """Writes the model file that `semimix.load`, the command and the R package read."""
        self._get_model().save(path)

    def summary(self) -> Summary:
        """The command's summary of the fit, or `model_.summary()` for a loaded model."""
        model = self._get_model()
        if "summary" not in self._fit_reply:
            return model.summary()
        return Summary(self._fit_reply["summary"][0].rstrip("\n"))

    def plot(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        *,
        columns: Columns | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draws the components, and any rows, with matplotlib. Rows that `y` labels are outlined.

        The axes are one or two `columns`, or by default the discriminant directions. For
        categories, it draws the frequency of each level in each class.
        """
        from ._plots import plot_model

        model = self._get_model()
        table = None if X is None else self._check_table(X)
        request = {"model": model._handle} if table is None else self._create_request(table)
        request["axes"] = _tables.find_columns("columns", columns, model._description["inputs"])
        label_request, labels = self._encode_known_labels(y)
        predicted = None if table is None else self._predict(table, "classes")
        codes = label_request.get("labels")
        if codes is not None and (predicted is None or len(codes) != len(predicted)):
            raise ValueError("y must have a label for each row of X")
        reply = run_operation("plot", request)
        return plot_model(ax, reply, model._description, labels, predicted, codes)

    def _get_parameter(self, name: str) -> Any:  # noqa: ANN401
        return self._get_model()._description[name]

    @property
    def weights_(self) -> Matrix:
        """The mixing weight of each component."""
        return np.asarray(self._get_parameter("weights"))

    @property
    def coordinates_(self) -> list[str]:
        """The names of the axes of `means_` and `covariances_`, such as "asinh(income)"."""
        return list(self._get_parameter("coordinates"))

    @property
    def means_(self) -> Matrix:
        """One row for each component."""
        return np.reshape(
            self._get_parameter("means"), (len(self.weights_), len(self.coordinates_))
        )

    @property
    def covariances_(self) -> Matrix:
        """A matrix for each component, or in a diagonal family its variances."""
        count, column_count = self.means_.shape
        shape = (
            (count, column_count)
            if self._get_parameter("is_diagonal")
            else (count, column_count, column_count)
        )
        return np.reshape(self._get_parameter("covariances"), shape)

    @property
    def covariance_type_(self) -> str:
        """The family that was fitted, by mclust's code."""
        return str(self._get_parameter("family")[0])

    @property
    def component_labels_(self) -> Labels:
        """The class or cluster of each component."""
        codes: Codes = self._get_parameter("component_classes")
        return self._class_labels.take(codes)

    @property
    def log_likelihood_(self) -> float:
        return float(self._get_parameter("log_likelihood"))

    @property
    def bic_(self) -> float:
        """Lower is better."""
        return float(self._get_parameter("bic"))

    @property
    def n_iter_(self) -> int:
        return int(self._get_parameter("iteration_count"))

    @property
    def converged_(self) -> bool:
        return bool(self._get_parameter("converged"))

    @property
    def candidates_(self) -> Frame:
        """The mixtures that the search compared by `criterion`, best first."""
        self._get_model()
        columns = _results.extract_columns(self._fit_reply, "candidates")
        return _results.create_frame(columns, self._backend)
