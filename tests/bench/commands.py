"""Whole commands, from file to result, beside scripts that fit the same model."""

import json
import sys
from pathlib import Path

import numpy as np
from common import (
    BENCH_DIRECTORY,
    R_SCRIPT,
    THREADS,
    BenchmarkConfig,
    GaussianBlobs,
    TableRows,
    format_duration,
    format_ratio,
    run_for_numbers,
    save_csv,
    time_command,
)

PYTHON_SCRIPT = [sys.executable, BENCH_DIRECTORY / "script.py"]
TOLERANCE = 1e-3  # scikit-learn's default
JOBS = [
    ("cluster", "table.csv"),
    ("cluster", "table.npy"),
    ("train", "table.csv"),
    ("train", "table.npy"),
    ("predict", "table.csv"),
    ("sample", "table.csv"),
]


def time_job(config: BenchmarkConfig, job: str, path: str, rows: int, components: int) -> float:
    """`predict` and `sample` use the model of the job before them."""
    is_csv = path.endswith(".csv")
    if job == "cluster":
        options = "-k", components, "--covariance", "full", "--tol", TOLERANCE
        return config.time_fit(job, path, *options, *(["--ignore", "class"] if is_csv else []))
    if job == "train":
        labels = ["--label", "class"] if is_csv else ["--labels-from", "classes.npy"]
        return config.time_fit(job, path, "--plain", *labels)
    source = [path] if job == "predict" else ["-n", rows]
    return time_command(
        config.semimix, job, "model.json", *source, "--threads", THREADS, "-o", "out.csv"
    )


def compare_with_peers(
    config: BenchmarkConfig, job: str, path: str, rows: int, components: int
) -> list[str]:
    semimix_seconds = time_job(config, job, path, rows, components)
    double, single = (
        run_for_numbers(*PYTHON_SCRIPT, job, path, components, dtype)
        for dtype in ("float64", "float32")
    )
    fastest = min(double[0], single[0])
    mclust = "not run"
    if path.endswith(".csv"):
        # R needs time to start and to set the job up, besides that of the job.
        r = run_for_numbers(*R_SCRIPT, job, path, components, timeout=4 + 2 * fastest)
        mclust, fastest = format_duration(r[0]) if r else "slower", min([fastest, *r])
    gain = ""
    if job == "cluster":
        fit = json.loads(Path("model.json").read_text())["fit"]
        gain = f"{(fit['log_likelihood'] - double[1]) / rows:+.4f}"
    peers = [format_duration(double[0]), format_duration(single[0]), mclust]
    return [
        f"`{job}`, {Path(path).suffix}",
        *peers,
        format_duration(semimix_seconds),
        format_ratio(fastest / semimix_seconds),
        gain,
    ]


def time_commands(config: BenchmarkConfig) -> TableRows:
    """Whole commands against scripts"""
    peers = ["scikit-learn", "In float32", "mclust"]
    yield ["Table", "Job", *peers, "semimix", "Speed-up", "Log-likelihood gain per row"]
    for full_size, features, components in [(150, 4, 3), (20_000, 16, 8), (1_000_000, 10, 5)]:
        rows = config.scale_row_count(full_size)
        blobs = GaussianBlobs.draw(rows, features, components)
        save_csv("table.csv", blobs.x, blobs.classes)
        np.save("table.npy", blobs.x)
        np.save("classes.npy", blobs.classes)
        for job, path in JOBS:
            name = f"{rows:,} × {features}, {components} classes"
            yield [name, *compare_with_peers(config, job, path, rows, components)]
