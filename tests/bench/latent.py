"""Latent class analysis: its speed against poLCA and mclust, and its calibration."""

import numpy as np
import pandas as pd
from common import (
    BENCH_DIRECTORY,
    DATASETS,
    RSCRIPT,
    BenchmarkConfig,
    TableRows,
    format_duration,
    format_ratio,
    run_command,
    run_for_numbers,
)

START_COUNT = 10
REPLICATE_COUNT = 99


def save_items(path: str, row_count: int, item_count: int, level_count: int) -> str:
    """Draws three classes and a covariate z. Returns the list of the items' names."""
    rng = np.random.default_rng(1)
    classes = rng.choice(3, row_count, p=[0.45, 0.3, 0.25])
    thresholds = rng.dirichlet(np.full(level_count, 3), (3, item_count)).cumsum(2)[classes]
    cells = 1 + (rng.random((row_count, item_count, 1)) > thresholds[..., :-1]).sum(2)
    names = [f"x{j + 1}" for j in range(item_count)]
    table = pd.DataFrame(cells, columns=names)
    table["z"] = classes + rng.integers(1, 6, row_count)
    table.to_csv(path, index=False)
    return ",".join(names)


def time_latent_classes(config: BenchmarkConfig) -> TableRows:
    """Latent class analysis, with as many starts or replicates as the peer"""
    yield ["task", "semimix", "peer", "speed-up"]
    items = save_items("items.csv", 1785, 12, 4)
    pd.read_csv(DATASETS / "iris.csv").drop(columns="class").to_csv("iris.csv", index=False)
    fit = ["-k", 3, "--starts", START_COUNT, "--columns", items, "--categories", items]
    test = ["-k", "1:4", "--lrt", REPLICATE_COUNT]
    for task, peer, path, count, options in [
        ("1,785 × 12 items, poLCA", "1", "items.csv", START_COUNT, fit),
        ("with a covariate, poLCA", "z", "items.csv", START_COUNT, [*fit, "--covariates", "z"]),
        ("iris, mclustBootstrapLRT", "mclust", "iris.csv", REPLICATE_COUNT, test),
    ]:
        ours = config.time_fit("cluster", path, "--plain", *options)
        theirs = run_for_numbers(RSCRIPT, BENCH_DIRECTORY / "latent.R", peer, path, count)[0]
        yield [task, format_duration(ours), format_duration(theirs), format_ratio(theirs / ours)]
    items = save_items("items.csv", config.scale_row_count(5000), 20, 2)
    table = ["-k", "1:8", "--lrt", REPLICATE_COUNT, "--columns", items, "--categories", items]
    seconds = config.time_fit("cluster", "items.csv", "--plain", *table)
    yield ["1 to 8 classes of 5,000 × 20 items, tested", format_duration(seconds), "", ""]


def score_calibration(config: BenchmarkConfig) -> TableRows:
    """Coverage of 95% intervals and size of 5% tests, in simulated tables of 400 cases"""
    table_count = config.scale_row_count(1000, 50)
    for line in run_command(config.build / "tests/bench/calibration", table_count).splitlines():
        yield line.split("\t")
