"""Fits with threads, signals and forks."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from semimix import MixtureClustering

X = np.random.default_rng(0).normal(size=(20000, 4))


def fit_clusters():
    return MixtureClustering(2, plain=True, tol=0, max_iter=5, n_threads=2).fit(X)


def test_signal_from_another_thread_interrupts_fit():
    """That thread only runs if the fit has released the GIL."""
    estimator = MixtureClustering(3, plain=True, tol=0, max_iter=2**31 - 1)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X)
    assert not hasattr(estimator, "model_")


@pytest.mark.filterwarnings("ignore:.*multi-threaded")  # other libraries' threads
def test_fit_in_forked_child():
    expected = fit_clusters().predict_proba(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(fit_clusters().predict_proba(X), expected),
        daemon=True,
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_concurrent_prediction():
    fitted = fit_clusters()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(fitted.score_samples, np.split(X, 100)))
    np.testing.assert_allclose(np.concatenate(parts), fitted.score_samples(X))


def test_progress_is_printed_only_if_verbose(capsys):
    fit_clusters()
    assert capsys.readouterr() == ("", "")
    MixtureClustering(2, verbose=True).fit(X[:200])
    assert capsys.readouterr().out.startswith("searching: ")
