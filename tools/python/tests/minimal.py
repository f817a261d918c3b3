"""Checks an installation on free-threaded Python that has no pandas. It is a script, not a test."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np

import semimix

assert not find_spec("pandas")
assert not sys._is_gil_enabled()

y = np.arange(600) % 3
X = np.random.default_rng(0).normal(10 * y[:, None], 1, (600, 2))


def fit_clusters(_):
    return semimix.MixtureClustering().fit(X)


with ThreadPoolExecutor(4) as pool:
    fits = list(pool.map(fit_clusters, range(4)))
    probabilities = list(pool.map(fits[0].predict_proba, np.split(X, 300)))
assert len({fit.model_.to_bytes() for fit in fits}) == 1
np.testing.assert_allclose(np.concatenate(probabilities), fits[0].predict_proba(X))
assert fits[0].candidates_["components"][0] == 3
assert len(semimix.review(fits[0], X, limit=2)["row"]) == 2
assert "supervised" in repr(semimix.experiment(X, y, [2], repeats=2))
