"""The three estimators. scikit-learn requires each `__init__` to list every parameter."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, ClusterMixin
from sklearn.metrics import accuracy_score

from . import _labels, _tables
from ._base import Families, InitialModel, Range, Seed
from ._labels import Codes, Labels
from ._mixture import Mixture
from ._model import FilePath, Model, run_operation
from ._tables import Columns, MissingValues, SparseRows, Table, TableLike


def _find_unused_label(classes: Labels, initial: Model | None) -> int:
    """The least positive integer above `classes` and the integer classes of `initial`."""
    names = initial._description["classes"] if initial else []
    return 1 + max([int(classes.max(initial=0)), *(int(n) for n in names if n.isdecimal())])


class _Classifier(ClassifierMixin, Mixture):  # type: ignore[misc]
    classes_: Labels

    def _set_classes(self, class_labels: Labels, classes: Labels) -> None:
        """Scorers assume that `classes_` is sorted, which the model's classes need not be."""
        self._class_labels, self._probability_columns = class_labels, None
        self.classes_ = np.union1d(classes, class_labels)
        if not np.array_equal(self.classes_, class_labels):
            self._probability_columns = np.searchsorted(self.classes_, class_labels)

    def _fit_labels(
        self,
        table: Table | SparseRows,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        *,
        is_semi_supervised: bool,
    ) -> tuple[Labels, Codes]:
        """Fits, and returns the classes of `y` and each row's index among them."""
        vector = _labels.convert_target(y, type(self).__name__)
        classes, codes = _labels.encode_labels(vector, minus_one_is_unlabelled=is_semi_supervised)
        if len(codes) and not len(classes):
            raise ValueError("no row has a label in y; without labels, use MixtureClustering")
        if not is_semi_supervised and vector.dtype.kind in "fO" and (codes < 0).any():
            raise ValueError("y contains NaN or None; SemiSupervisedMixture uses such rows")
        request = self._create_fit_request(table, sample_weight, groups)
        request["labels"], request["class_names"] = codes, _labels.format_names(classes)
        request["labelled_only"] = not is_semi_supervised
        is_numeric = classes.dtype.kind in "iubf"
        if is_numeric and (request["init"] or request.get("new_classes") or len(classes) == 1):
            request["first_class_number"] = _find_unused_label(classes, request["init"])
        reply = self._fit(table, request)

        class_labels = classes[reply["class_indices"]]
        if added := reply["class_labels"][len(class_labels) :]:
            added_labels = list(map(int, added)) if is_numeric else np.array(added, object)
            class_labels = np.concatenate([class_labels, added_labels])
        self._set_classes(class_labels, classes)
        return classes, codes

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        decay: float = 0,
    ) -> Self:
        """Adds rows to the model, as `semimix update` does, or fits them if there is none yet.

        New classes and levels are added; `classes` only reserves columns of `predict_proba`.
        `decay` is the fraction of the earlier rows' weight to forget.
        """
        if self.__sklearn_is_fitted__():
            table = self._check_table(X)
            labels, class_labels = self._encode_known_labels(
                _labels.convert_target(y, "partial_fit")
            )
            is_numeric = self.classes_.dtype.kind in "iubf"
            class_labels = np.array(class_labels.tolist(), None if is_numeric else object)
            if is_numeric and class_labels.dtype.kind not in "iubf":
                raise ValueError("y has strings; expected numbers, like the classes of the fit")
            self._update(table, labels, sample_weight, decay)
            self._set_classes(class_labels, self.classes_)
            if hasattr(self, "transduction_"):
                del self.transduction_
        else:
            self.fit(X, y, sample_weight)
        if classes is not None:
            self._set_classes(self._class_labels, np.union1d(self.classes_, np.asarray(classes)))
        return self

    @property
    def error_(self) -> float:
        """The cross-validated error, or NaN if there was no cross-validation."""
        return float(self._get_parameter("error"))

    @property
    def error_interval_(self) -> tuple[float, float]:
        """The 95% interval of `error_`."""
        lower, upper = self._get_parameter("error_interval").tolist()
        return lower, upper


class MixtureClassifier(_Classifier):
    """A classifier that models each class as one or more Gaussians, as `semimix train` does.

    Parameters
    ----------
    per_class : int, optional
        The number of Gaussians in each class. By default this is chosen, or 1 if `plain`.
    uncalibrated : bool
        Give the mixture's own posteriors, as `plain` does, in place of calibrated probabilities.

    See `Mixture` for the other parameters.
    """

    def __init__(
        self,
        *,
        per_class: int | None = None,
        uncalibrated: bool = False,
        covariance_type: Families = None,
        criterion: Literal["bic", "icl", "aic"] = "bic",
        plain: bool = False,
        columns: Columns | None = None,
        categories: Columns | None = None,
        missing_values: MissingValues = None,
        column_transform: Literal["auto", "none", "asinh"] = "auto",
        dimensions: Literal["auto", "all"] | int = "auto",
        init: InitialModel = None,
        max_iter: int | None = None,
        n_init: int | None = None,
        tol: float | None = None,
        precision: Literal["auto", "single", "double"] = "auto",
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.per_class = per_class
        self.uncalibrated = uncalibrated
        self.covariance_type = covariance_type
        self.criterion = criterion
        self.plain = plain
        self.columns = columns
        self.categories = categories
        self.missing_values = missing_values
        self.column_transform = column_transform
        self.dimensions = dimensions
        self.init = init
        self.max_iter = max_iter
        self.n_init = n_init
        self.tol = tol
        self.precision = precision
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fits rows that all have a label. NaN marks a missing cell of X.

        Equal values of `groups` mark replicates of one specimen, which count as dependent rows.
        """
        table = _tables.convert_rows(X)
        self._fit_labels(table, y, sample_weight, groups, is_semi_supervised=False)
        return self


class SemiSupervisedMixture(_Classifier):
    """A classifier that also learns from unlabelled rows, as `semimix semi` does.

    Parameters
    ----------
    per_class : int, optional
        The number of Gaussians in each class. By default this is chosen, or 1 if `plain`.
    uncalibrated : bool
        Give the mixture's own posteriors, as `plain` does, in place of calibrated probabilities.
    unlabelled_weight : float, optional
        The weight of an unlabelled row. By default this is chosen, or 1 if `plain`.
    new_classes : int or (min, max), optional
        The number of classes that no row is labelled with. Their labels are the integers after
        those of `y`, or "new1", "new2" and so on if it has strings.
    graph : {"auto", "always", "never"}
        Whether unlabelled rows take their classes from the graph of each row's nearest neighbours.
        "auto" uses it where the evidence favours it.

    See `Mixture` for the other parameters.

    Attributes
    ----------
    transduction_ : ndarray
        Each row's label, or its predicted class if it has none.
    """

    def __init__(
        self,
        *,
        per_class: int | None = None,
        uncalibrated: bool = False,
        unlabelled_weight: float | None = None,
        new_classes: Range = None,
        graph: Literal["auto", "always", "never"] = "auto",
        covariance_type: Families = None,
        criterion: Literal["bic", "icl", "aic"] = "bic",
        plain: bool = False,
        columns: Columns | None = None,
        categories: Columns | None = None,
        missing_values: MissingValues = None,
        column_transform: Literal["auto", "none", "asinh"] = "auto",
        dimensions: Literal["auto", "all"] | int = "auto",
        init: InitialModel = None,
        max_iter: int | None = None,
        n_init: int | None = None,
        tol: float | None = None,
        precision: Literal["auto", "single", "double"] = "auto",
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.per_class = per_class
        self.uncalibrated = uncalibrated
        self.unlabelled_weight = unlabelled_weight
        self.new_classes = new_classes
        self.graph = graph
        self.covariance_type = covariance_type
        self.criterion = criterion
        self.plain = plain
        self.columns = columns
        self.categories = categories
        self.missing_values = missing_values
        self.column_transform = column_transform
        self.dimensions = dimensions
        self.init = init
        self.max_iter = max_iter
        self.n_init = n_init
        self.tol = tol
        self.precision = precision
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fits all rows. In y, -1, None and NaN mark those with no label.

        Equal values of `groups` mark replicates of one specimen, which count as dependent rows.
        """
        table = _tables.convert_rows(X)
        classes, codes = self._fit_labels(table, y, sample_weight, groups, is_semi_supervised=True)
        self.transduction_ = self._class_labels.take(self._predict(table, "classes"))
        self.transduction_[codes >= 0] = classes.take(codes[codes >= 0])
        return self

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self._predict(self._check_rows(X), "classes")
        codes = self._encode_known_labels(_labels.convert_target(y, "score"))[0]["labels"]
        if len(codes) != len(predicted):
            raise ValueError(f"y has {len(codes)} labels, and X has {len(predicted)} rows")
        weights, is_labelled = _tables.convert_weights(sample_weight, len(codes)), codes >= 0
        weights = None if weights is None else weights[is_labelled]
        return float(
            accuracy_score(codes[is_labelled], predicted[is_labelled], sample_weight=weights)
        )


class MixtureClustering(ClusterMixin, Mixture):  # type: ignore[misc]
    """Finds clusters, and how many there are, as `semimix cluster` does.

    Parameters
    ----------
    n_clusters : int or (min, max), optional
        The number of clusters, or a range to choose from.
    components : int or (min, max), optional
        The number of Gaussians. A cluster that is not Gaussian in shape is a group of them.
    noise : bool
        Add a uniform background component for outliers, under the label -1.
    graph : {"auto", "always", "never"}
        Whether unlabelled rows take their classes from the graph of each row's nearest neighbours.
        "auto" uses it where the evidence favours it.

    See `Mixture` for the other parameters.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, from 0 by decreasing weight. The command and model files count from 1.
    n_clusters_ : int
        The number of clusters, without the noise.
    """

    def __init__(
        self,
        n_clusters: Range = None,
        *,
        components: Range = None,
        noise: bool = False,
        graph: Literal["auto", "always", "never"] = "auto",
        covariance_type: Families = None,
        criterion: Literal["bic", "icl", "aic"] = "bic",
        plain: bool = False,
        columns: Columns | None = None,
        categories: Columns | None = None,
        missing_values: MissingValues = None,
        column_transform: Literal["auto", "none", "asinh"] = "auto",
        dimensions: Literal["auto", "all"] | int = "auto",
        init: InitialModel = None,
        max_iter: int | None = None,
        n_init: int | None = None,
        tol: float | None = None,
        precision: Literal["auto", "single", "double"] = "auto",
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.components = components
        self.noise = noise
        self.graph = graph
        self.covariance_type = covariance_type
        self.criterion = criterion
        self.plain = plain
        self.columns = columns
        self.categories = categories
        self.missing_values = missing_values
        self.column_transform = column_transform
        self.dimensions = dimensions
        self.init = init
        self.max_iter = max_iter
        self.n_init = n_init
        self.tol = tol
        self.precision = precision
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def _set_clusters(self, labels: list[str]) -> None:
        self._class_labels = np.array(list(map(int, labels)))
        self.n_clusters_ = int((self._class_labels >= 0).sum())

    def fit(
        self,
        X: TableLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fits the rows; `y` is ignored. NaN marks a missing cell.

        Equal values of `groups` mark replicates of one specimen, which count as dependent rows.
        """
        table = _tables.convert_rows(X)
        request = self._create_fit_request(table, sample_weight, groups)
        self._set_clusters(self._fit(table, request | {"first_class_number": 0})["class_labels"])
        self.labels_ = self._class_labels.take(self._predict(table, "classes"))
        return self

    def partial_fit(
        self,
        X: TableLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        decay: float = 0,
    ) -> Self:
        """Adds rows to the model, as `semimix update` does, or fits them if there is none yet.

        `decay` is the fraction of the earlier rows' weight to forget. `labels_` is then for X.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        table = self._check_table(X)
        self._update(table, {}, sample_weight, decay)
        self.labels_ = self._class_labels.take(self._predict(table, "classes"))
        return self

    def score(self, X: TableLike, y: object = None) -> float:
        """The mean log density of the rows; `y` is ignored."""
        return float(self.score_samples(X).mean())


def load(path: FilePath) -> MixtureClassifier | SemiSupervisedMixture | MixtureClustering:
    """Reads a model file as a fitted estimator. It finds its columns in a frame by their names."""
    model = Model.load(path)
    description = model._description
    estimator: MixtureClassifier | SemiSupervisedMixture | MixtureClustering
    if description["has_clusters"]:
        estimator = MixtureClustering()
        reply = run_operation("summarise", {"model": model._handle, "first_class_number": 0})
        estimator._set_clusters(reply["class_labels"])
    else:
        is_semi_supervised = description["labelled_row_count"] < description["row_count"]
        estimator = SemiSupervisedMixture() if is_semi_supervised else MixtureClassifier()
        class_labels = _labels.parse_names(description["classes"])
        estimator._set_classes(class_labels, class_labels)
    estimator.model_, estimator._fit_reply = model, {}
    estimator._input_indices = estimator._backend = None
    estimator.n_features_in_ = len(description["inputs"])
    if description["inputs"] != _tables.generate_column_names(estimator.n_features_in_):
        estimator.feature_names_in_ = np.array(description["inputs"], dtype=object)
    return estimator
