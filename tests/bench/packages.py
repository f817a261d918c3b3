"""The Python and R packages. Both must be installed."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import (
    BENCH_DIRECTORY,
    R_SCRIPT,
    RSCRIPT,
    THREADS,
    BenchmarkConfig,
    GaussianBlobs,
    TableRows,
    format_duration,
    format_ratio,
    measure_median_time,
    run_command,
    run_for_numbers,
)
from features import FEATURES
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

SIZES = [150, 20_000, 1_000_000]
COLUMNS, COMPONENTS, STEPS = 8, 3, 20
JOBS = [f"{STEPS} EM steps", "classifier", "posteriors"]


def time_call(function: Callable[[], object]) -> float:
    """Short calls are timed in batches."""
    start = time.perf_counter()
    function()
    batch = max(1, int(0.02 / (time.perf_counter() - start)))

    def repeat() -> None:
        for _ in range(batch):
            function()

    return measure_median_time(repeat) / batch


def time_python(blobs: GaussianBlobs) -> list[tuple[float, float]]:
    """The peer's time and ours, for each job and then for one row's posteriors."""
    import semimix  # imported late, as the other parts run without it

    start = semimix.Model.load("start.json")
    ours = semimix.MixtureClustering(plain=True, init=start, tol=0, max_iter=STEPS)
    peer = GaussianMixture(
        COMPONENTS,
        tol=0,
        reg_covar=0,
        max_iter=STEPS,
        weights_init=np.full(COMPONENTS, 1 / COMPONENTS),
        means_init=blobs.means,
        precisions_init=np.tile(np.eye(COLUMNS), (COMPONENTS, 1, 1)),
    )
    classifiers = QuadraticDiscriminantAnalysis(), semimix.MixtureClassifier(plain=True)
    jobs = [
        [partial(each.fit, blobs.x) for each in (peer, ours)],
        [partial(each.fit, blobs.x, blobs.classes) for each in classifiers],
        [partial(each.predict_proba, blobs.x) for each in (peer, ours)],
        [partial(each.predict_proba, blobs.x[:1]) for each in (peer, ours)],
    ]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        times = [(time_call(peer_job), time_call(semimix_job)) for peer_job, semimix_job in jobs]
    np.testing.assert_allclose(ours.score(blobs.x), peer.score(blobs.x), rtol=1e-9)
    return times


def time_r(blobs: GaussianBlobs) -> list[tuple[float, float]]:
    np.column_stack([blobs.x, blobs.classes]).tofile("table")
    lines = run_command(
        RSCRIPT, BENCH_DIRECTORY / "packages.R", len(blobs.x), COLUMNS, STEPS
    ).splitlines()
    return [(float(line.split()[0]), float(line.split()[1])) for line in lines]


def time_package_calls(config: BenchmarkConfig) -> TableRows:
    """In Python and R, against scikit-learn and mclust"""
    yield ["Language", "Rows", "Job", "Peer", "semimix", "Speed-up"]
    for language, measure in ("Python", time_python), ("R", time_r):
        for size in SIZES:
            blobs = GaussianBlobs.draw(config.scale_row_count(size), COLUMNS, COMPONENTS)
            blobs.save_start("start.json")
            *times, one_row = measure(blobs)
            rows = [(len(blobs.x), *pair) for pair in zip(JOBS, times, strict=True)]
            if size == SIZES[0]:
                rows.insert(0, (1, JOBS[-1], one_row))
            for count, job, (peer, ours) in rows:
                cells = [format_duration(peer), format_duration(ours), format_ratio(peer / ours)]
                yield [language, f"{count:,}", job, *cells]


def time_package_fits(config: BenchmarkConfig) -> TableRows:
    """Default fits: the command from a file, and the packages from a data frame"""
    import semimix

    yield ["Feature", "Table", "Command", "Python", "Over the command", "R", "Over the command"]
    for name in "categories", "projection", "missing cells", "the graph, with labels":
        feature = FEATURES[name]
        size = feature.prepare(config)
        command = config.time_fit(*feature.arguments.split(), "table")
        x = pd.read_csv("table")
        y = x.pop("class")
        estimator_type = semimix.SemiSupervisedMixture if y.hasnans else semimix.MixtureClassifier
        python = measure_median_time(partial(estimator_type(n_threads=THREADS).fit, x, y))
        r = run_for_numbers(*R_SCRIPT, "package", "table", 0)[0]
        cells = [
            cell
            for each in (python, r)
            for cell in (format_duration(each), format_ratio(each / command))
        ]
        yield [name, str(size), format_duration(command), *cells]
