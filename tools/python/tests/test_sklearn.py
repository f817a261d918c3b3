"""The estimators behave as scikit-learn's do."""

import pickle

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import get_scorer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import semimix
from semimix import MixtureClassifier, MixtureClustering, SemiSupervisedMixture


def get_expected_failures(estimator):
    """doc/python.md lists these too."""
    failures = {"check_sample_weight_equivalence_on_dense_data": "random starts, as in KMeans"}
    failures["check_sample_weight_equivalence_on_sparse_data"] = "it predicts dense rows"
    if isinstance(estimator, MixtureClustering):
        for container in "array", "matrix":
            failures[f"check_estimator_sparse_{container}"] = "it reads a classifier's tags"
    if isinstance(estimator, SemiSupervisedMixture):
        failures["check_classifiers_classes"] = "-1 is no class, as in sklearn.semi_supervised"
    return failures


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator_class", [MixtureClassifier, SemiSupervisedMixture, MixtureClustering]
)
def test_estimator_checks(estimator_class):
    results = check_estimator(estimator_class(), on_fail=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert failures.keys() == get_expected_failures(estimator_class()).keys(), "\n".join(
        map(str, failures.items())
    )


def test_plain_classifier_matches_qda(iris):
    X, y = iris
    fitted = MixtureClassifier(plain=True).fit(X, y)
    peer = QuadraticDiscriminantAnalysis().fit(X, y)
    np.testing.assert_array_equal(fitted.classes_, peer.classes_)
    np.testing.assert_array_equal(fitted.predict(X), peer.predict(X))
    np.testing.assert_allclose(fitted.means_, peer.means_)
    expected = [np.cov(X[y == name].T, ddof=0) for name in fitted.component_labels_]
    np.testing.assert_allclose(fitted.covariances_, expected)


def test_uncalibrated_probabilities_follow_from_the_parameters(iris):
    fitted = MixtureClassifier(uncalibrated=True, per_class=1, covariance_type="full").fit(*iris)
    parts = zip(fitted.weights_, fitted.means_, fitted.covariances_, strict=True)
    joint = np.array([w * multivariate_normal(m, c).pdf(iris[0]) for w, m, c in parts]).T
    expected = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(fitted.predict_proba(iris[0]), expected, atol=1e-9)


@pytest.mark.parametrize("family", ["full", "diag"])
def test_plain_clustering_matches_gaussian_mixture(load_dataset, family):
    X = load_dataset("faithful").to_numpy()
    fitted = MixtureClustering(2, covariance_type=family, plain=True, tol=1e-13).fit(X)
    peer = GaussianMixture(2, covariance_type=family, tol=1e-13, reg_covar=0, random_state=0).fit(X)
    order = np.argsort(-peer.weights_)
    np.testing.assert_allclose(fitted.covariances_, peer.covariances_[order], rtol=1e-5)
    np.testing.assert_allclose(fitted.predict_proba(X), peer.predict_proba(X)[:, order], atol=1e-5)
    np.testing.assert_allclose([fitted.bic_, fitted.score(X)], [peer.bic(X), peer.score(X)])
    subset = X[:50]
    np.testing.assert_allclose(fitted.bic(subset), peer.bic(subset), rtol=1e-6)
    np.testing.assert_allclose(fitted.aic(subset), peer.aic(subset), rtol=1e-6)


def test_parallel_grid_search_matches_serial(iris):
    X, y = iris
    partial_y = y.factorize()[0]
    partial_y[np.arange(len(y)) % 5 > 0] = -1
    grid = {"semisupervisedmixture__covariance_type": ["tied", "spherical"]}
    pipeline = make_pipeline(StandardScaler(), SemiSupervisedMixture())
    serial, parallel = (GridSearchCV(pipeline, grid, n_jobs=n).fit(X, partial_y) for n in (1, 2))
    np.testing.assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (serial, parallel)))
    assert parallel.best_score_ > 0.8  # unlabelled rows, were they scored, would keep it below 0.2


def test_pickle_preserves_fit_and_clone_preserves_init(iris):
    X, y = iris
    fitted = MixtureClassifier().fit(X, y)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert copy.summary() == fitted.summary()

    initial = MixtureClustering(4, covariance_type="tied").fit(X).model_
    assert clone(MixtureClustering(init=initial, plain=True)).fit(X).n_clusters_ == 4


@pytest.mark.parametrize("uses_init", [False, True])
def test_classes_are_sorted_for_scorers(iris, uses_init):
    X = iris[0]
    y = iris[1].replace({"setosa": "new1"})  # sorts first, and is the model's last class
    settings = (
        {"init": MixtureClassifier(plain=True).fit(X, y)} if uses_init else {"new_classes": 1}
    )
    fitted = SemiSupervisedMixture(plain=True, **settings).fit(X, y.where(y != "new1"))
    fitted.save("m.json")
    for estimator in fitted, semimix.load("m.json"):
        assert estimator.classes_.tolist() == ["new1", "versicolor", "virginica"]
        assert get_scorer("roc_auc_ovr")(estimator, X, y) > 0.99
        assert set(estimator.predict(X, priors=[0, 0, 1])) == {"virginica"}


def test_class_with_zero_weight_has_probability_zero(iris):
    X, y = iris
    is_kept = y != "versicolor"
    fitted = MixtureClassifier(plain=True).fit(X, y, sample_weight=is_kept)
    expected = MixtureClassifier(plain=True).fit(X[is_kept], y[is_kept]).predict_proba(X)
    assert fitted.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    np.testing.assert_allclose(fitted.predict_proba(X), np.insert(expected, 1, 0, axis=1))


def test_bagging_with_rare_class(iris):
    X, y = iris[0][:101], iris[1][:101]  # one row of the third class
    bagging = BaggingClassifier(MixtureClassifier(), 8, random_state=0).fit(X, y)
    assert any(100 not in rows for rows in bagging.estimators_samples_)
    assert bagging.score(X[:100], y[:100]) > 0.95


def test_partial_fit_equals_a_plain_fit_and_adds_classes(iris):
    X, y = np.asarray(iris[0]), np.asarray(iris[1])
    expected = MixtureClassifier(plain=True).fit(X, y)
    actual = MixtureClassifier(plain=True)
    for rows in slice(50, None, 2), slice(51, None, 2), slice(50):
        actual.partial_fit(X[rows], y[rows])
    np.testing.assert_array_equal(actual.classes_, expected.classes_)
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-10)
    assert "150" in str(actual.summary())


def test_partial_fit_with_decay_follows_a_shift():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = MixtureClustering(1, plain=True).fit(X).partial_fit(X + 10, decay=0.75)
    np.testing.assert_allclose(model.means_[0], X.mean(0) + 8)
