"""One EM iteration, from the true means and unit covariances, beside the peers'."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from common import (
    THREADS,
    BenchmarkConfig,
    GaussianBlobs,
    TableRows,
    format_duration,
    format_ratio,
    measure_median_time,
    run_for_numbers,
)
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from sklearn.mixture import GaussianMixture

Step = Callable[[], float]  # makes a step, and returns the log-likelihood from before it
Timing = list[float]  # seconds for a step, and the log-likelihood after the first

# How closely the log-likelihoods must agree, relative to their size.
TOLERANCES = {"double": 1e-9, "single": 1e-5}
TYPES = {"double": np.float64, "single": np.float32}
PEERS = ["scikit-learn", "Armadillo", "pomegranate"]


@dataclass(frozen=True)
class Shape:
    rows: int
    features: int
    components: int
    family: str = "full"
    separation: float = 3
    labelled: float = 0

    def draw(self) -> GaussianBlobs:
        return GaussianBlobs.draw(self.rows, self.features, self.components, self.separation)

    def __str__(self) -> str:
        arguments = [f"{self.rows:,} × {self.features}, {self.components} {self.family}"]
        arguments += ["separated"] * (self.separation > 3)
        arguments += [f"{self.labelled:.0%} labelled"] * (self.labelled > 0)
        return ", ".join(arguments)


SHAPES = [
    Shape(1_000_000, 3, 8),
    Shape(200_000, 16, 16),
    Shape(50_000, 64, 10),
    Shape(20_000, 256, 10),
    Shape(200_000, 40, 64, "diag"),
]
SWEEP = [
    Shape(400_000, 1, 8),
    Shape(400_000, 2, 8),
    Shape(200_000, 5, 8),
    Shape(100_000, 13, 8),
    Shape(50_000, 33, 8),
    Shape(20_000, 100, 8),
    Shape(10_000, 784, 4),
    Shape(400_000, 13, 2),
    Shape(30_000, 13, 64),
    Shape(30_000, 5, 512),
    Shape(30_000, 13, 512, "diag"),
    Shape(200_000, 5, 8, separation=30),
    Shape(50_000, 33, 8, separation=30),
    Shape(100_000, 13, 8, labelled=0.01),
    Shape(100_000, 13, 8, labelled=0.5),
    Shape(400_000, 2, 8, "tied"),
    Shape(100_000, 13, 8, "tied"),
    Shape(20_000, 100, 8, "tied"),
]


def make_sklearn_step(blobs: GaussianBlobs, family: str, precision: str) -> Step:
    k, d = blobs.means.shape
    unit = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}
    x, weights, means, precisions = (
        array.astype(TYPES[precision])
        for array in (blobs.x, np.full(k, 1 / k), blobs.means, unit[family])
    )
    start = {"weights_init": weights, "means_init": means, "precisions_init": precisions}
    mixture = GaussianMixture(k, covariance_type=family, reg_covar=0, **start)
    mixture._initialize_parameters(x, None)

    def step() -> float:
        mean_log_likelihood, log_responsibilities = mixture._e_step(x)
        mixture._m_step(x, log_responsibilities)
        assert log_responsibilities.dtype == x.dtype
        return float(mean_log_likelihood) * len(x)

    return step


def make_pomegranate_step(blobs: GaussianBlobs, family: str, precision: str) -> Step:
    k, d = blobs.means.shape
    unit = np.eye(d) if family == "full" else np.ones(d)
    x, weights, means, unit = (
        torch.from_numpy(array.astype(TYPES[precision]))
        for array in (blobs.x, np.full(k, 1 / k), blobs.means, unit)
    )
    torch.set_default_dtype(x.dtype)
    distributions = [Normal(mean.clone(), unit.clone(), family, check_data=False) for mean in means]
    mixture = GeneralMixtureModel(distributions, weights, check_data=False)

    def step() -> float:
        log_likelihood = mixture.summarize(x)
        mixture.from_summaries()
        assert log_likelihood.dtype == x.dtype
        return float(log_likelihood)

    return step


def time_steps(step: Step, timeout: float = math.inf) -> Timing:
    """Returns [] if the first step takes more than `timeout` seconds."""
    start = time.perf_counter()
    step()
    if time.perf_counter() - start > timeout:
        return []
    log_likelihoods: list[float] = []
    return [measure_median_time(lambda: log_likelihoods.append(step())), log_likelihoods[0]]


def time_semimix(
    config: BenchmarkConfig, shape: Shape, blobs: GaussianBlobs, precision: str
) -> Timing:
    labels = blobs.classes.copy()
    labels[round(shape.labelled * shape.rows) :] = -1
    blobs.x.tofile("rows")
    blobs.means.tofile("means")
    np.asarray(labels).tofile("labels")
    size = shape.features, shape.components
    return run_for_numbers(config.driver, "iterate", ".", *size, shape.family, precision, THREADS)


def time_peers(
    config: BenchmarkConfig, shape: Shape, blobs: GaussianBlobs, precision: str
) -> list[Timing]:
    """Times the peers that support the family. Armadillo reads the files of time_semimix."""
    sklearn = time_steps(make_sklearn_step(blobs, shape.family, precision))
    if shape.family == "tied":
        return [sklearn]
    timeout = 3 + 6 * sklearn[0]  # a peer that needs longer is not the fastest
    return [
        sklearn,
        run_for_numbers(
            config.armadillo, ".", shape.features, shape.family, precision, timeout=timeout
        ),
        time_steps(make_pomegranate_step(blobs, shape.family, precision), timeout),
    ]


def compare_iterations(config: BenchmarkConfig, shapes: list[Shape]) -> TableRows:
    yield ["Shape", "Precision", *PEERS, "semimix", "Speed-up"]
    for full_size in shapes:
        min_rows = 4 * full_size.components * (full_size.features + 5)
        shape = replace(full_size, rows=config.scale_row_count(full_size.rows, min_rows))
        blobs = shape.draw()
        fastest = math.inf  # double comes first, so single is compared with both precisions
        likelihoods = []
        for precision, tolerance in TOLERANCES.items():
            seconds, log_likelihood = time_semimix(config, shape, blobs, precision)
            peers = time_peers(config, shape, blobs, precision)
            fastest = min(fastest, *(peer[0] for peer in peers if peer))
            # The peers take no labels, so they are timed without, and reach another likelihood.
            likelihoods += [
                log_likelihood,
                *(peer[1] for peer in peers if peer and not shape.labelled),
            ]
            np.testing.assert_allclose(likelihoods, likelihoods[0], tolerance, err_msg=str(shape))
            cells = [format_duration(peer[0]) if peer else "slower" for peer in peers]
            cells += ["none"] * (len(PEERS) - len(peers))
            yield [
                str(shape),
                precision,
                *cells,
                format_duration(seconds),
                format_ratio(fastest / seconds),
            ]


def time_iteration(config: BenchmarkConfig) -> TableRows:
    """One EM iteration: double against peers in double, single against the fastest in either"""
    return compare_iterations(config, SHAPES)


def time_shape_sweep(config: BenchmarkConfig) -> TableRows:
    """One EM iteration on other shapes, compared in the same way"""
    return compare_iterations(config, SWEEP)


def time_missing_cells(config: BenchmarkConfig) -> TableRows:
    """One EM iteration with missing cells"""
    shape = Shape(config.scale_row_count(200_000), 16, 8)
    yield [str(shape), "Precision", "Complete", "Incomplete", "Cost"]
    probabilities = {"10% of cells missing": 0.1, "1% of rows incomplete": 1 - 0.99 ** (1 / 16)}
    for precision in TYPES:
        complete = time_semimix(config, shape, shape.draw(), precision)[0]
        for name, probability in probabilities.items():
            blobs = shape.draw()
            blobs.x[np.random.default_rng(1).random(blobs.x.shape) < probability] = np.nan
            incomplete = time_semimix(config, shape, blobs, precision)[0]
            yield [
                name,
                precision,
                format_duration(complete),
                format_duration(incomplete),
                format_ratio(incomplete / complete),
            ]
