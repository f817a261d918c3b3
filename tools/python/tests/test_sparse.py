"""SciPy's sparse matrices, which are fitted by multinomials."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import MultinomialNB

import semimix
from semimix import MixtureClassifier, MixtureClustering, SemiSupervisedMixture


@pytest.fixture
def documents():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    topics = rng.dirichlet(np.ones(100), 3)
    return sparse.csr_array(rng.multinomial(30, topics[y])), y


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_plain_classifier_matches_multinomial_nb(documents, container):
    X, y = documents
    weights = 1 + np.arange(len(y)) % 4 / 2
    fitted = MixtureClassifier(plain=True).fit(container(X), y, weights)
    peer = MultinomialNB().fit(X, y, weights)
    np.testing.assert_allclose(fitted.predict_proba(X), peer.predict_proba(X), atol=1e-12)


def test_duplicate_cells_are_summed(documents):
    X, y = documents
    halves = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    fitted = MixtureClassifier().fit(X, y)
    np.testing.assert_array_equal(fitted.predict_proba(halves), fitted.predict_proba(X))


def test_few_or_no_labels_find_the_topics(documents):
    X, y = documents
    assert SemiSupervisedMixture().fit(X, np.where(np.arange(600) < 6, y, -1)).score(X, y) > 0.95
    assert adjusted_rand_score(y, MixtureClustering().fit(X).labels_) > 0.9


def test_saved_and_pickled_models_predict_alike(documents, tmp_path):
    X, y = documents
    fitted = MixtureClassifier().fit(X, y)
    fitted.save(tmp_path / "model.json")
    for copy in semimix.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted)):
        np.testing.assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))
        assert "sparse columns" in str(copy.summary())


def test_dense_rows_and_operations_are_refused(documents):
    X, y = documents
    fitted = MixtureClassifier().fit(X, y)
    with pytest.raises(ValueError, match="expected a sparse one"):
        fitted.predict(X.toarray())
    with pytest.raises(ValueError, match="sparse rows"):
        fitted.sample(1)
    with pytest.raises(ValueError, match="expecting 100 features"):
        fitted.predict(X[:, :99])
