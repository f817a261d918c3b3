"""Fits with no options, beside what a user would otherwise run. All times include reading."""

import gzip
import os
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    DATASETS,
    R_SCRIPT,
    THREADS,
    BenchmarkConfig,
    Classes,
    GaussianBlobs,
    TableRows,
    draw_shape,
    format_duration,
    format_ratio,
    mask_labels,
    measure_median_time,
    run_for_numbers,
    time_command,
)
from lightgbm import LGBMClassifier
from sklearn.cluster import HDBSCAN
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
SEMI = "semi", "table.npy", "--labels-from", "labels.npy", "--unlabelled=-1"


def load_tables(config: BenchmarkConfig) -> Iterator[tuple[Path, pd.DataFrame]]:
    for path in sorted(config.tables.glob("*.csv")):
        if config.scale >= 1 or path.stat().st_size < 1e6 * config.scale:
            table = pd.read_csv(path)
            if "text" not in table and ("class" not in table or not table["class"].hasnans):
                yield path, table


def time_default_cluster(config: BenchmarkConfig) -> TableRows:
    """The default `cluster` against the default `Mclust()`, on numeric columns and complete rows"""
    yield ["Table", "Size", "Mclust", "semimix", "Speed-up"]
    for path, table in load_tables(config):
        x = table.drop(columns="class", errors="ignore").select_dtypes("number").dropna()
        if x.empty:
            continue
        x.to_csv("table.csv", index=False)
        semimix_seconds = config.time_fit("cluster", "table.csv")
        timeout = 30 * max(1, semimix_seconds)
        peer_output = run_for_numbers(
            *R_SCRIPT, "search", "table.csv", 0, timeout=timeout + 1
        )  # 1 s to start
        seconds, bound_prefix = (peer_output[0], "") if peer_output else (timeout, "> ")
        cells = [
            bound_prefix + format_duration(seconds),
            format_duration(semimix_seconds),
            bound_prefix + format_ratio(seconds / semimix_seconds),
        ]
        yield [path.stem, f"{len(x):,} × {x.shape[1]}", *cells]


def fit_svm(path: Path) -> None:
    x = pd.read_csv(path)
    y = x.pop("class")
    standardise = make_pipeline(SimpleImputer(), StandardScaler())
    encode = make_column_transformer(
        (standardise, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=False),
    )
    search = GridSearchCV(SVC(), {"C": [0.1, 1, 10, 100]}, cv=5, n_jobs=THREADS)
    with warnings.catch_warnings(action="ignore"):  # warns of classes smaller than the folds
        search.fit(encode.fit_transform(x), y)


def time_default_train(config: BenchmarkConfig) -> TableRows:
    """The default `train` against an RBF SVM with C chosen from four by 5-fold cross-validation"""
    yield ["Table", "Size", "SVM", "semimix", "Speed-up"]
    fit_svm(DATASETS / "iris.csv")  # so that starting its workers is not counted
    total = np.zeros(2)
    for path, table in load_tables(config):
        if "class" in table:
            peer_seconds = measure_median_time(partial(fit_svm, path))
            semimix_seconds = config.time_fit("train", path, "--label", "class")
            total += peer_seconds, semimix_seconds
            size = f"{len(table):,} × {table.shape[1] - 1}"
            yield [
                path.stem,
                size,
                format_duration(peer_seconds),
                format_duration(semimix_seconds),
                format_ratio(peer_seconds / semimix_seconds),
            ]
    yield ["**Total**", "", *map(format_duration, total), format_ratio(total[0] / total[1])]


def save_fashion(config: BenchmarkConfig, part: str, path: str) -> Classes:
    images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    x = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
    rows = config.scale_row_count(len(x), 500)
    np.save(path, x[:rows])
    return np.frombuffer(labels, np.uint8, rows, 8).astype(np.int64)


def time_fashion_mnist(config: BenchmarkConfig) -> TableRows:
    """Fashion-MNIST's pixels, from .npy"""
    yield ["Job", "Time", "Test error", "Speed-up"]
    y, true_labels = (
        save_fashion(config, "train", "table.npy"),
        save_fashion(config, "t10k", "test.npy"),
    )
    trees = LGBMClassifier(n_jobs=THREADS, verbose=-1)
    peer_seconds = measure_median_time(lambda: trees.fit(np.load("table.npy"), y))
    error = np.mean(trees.predict(np.load("test.npy")) != true_labels)
    yield [f"LightGBM, {len(y):,} rows", format_duration(peer_seconds), f"{error:.1%}", ""]

    np.save("labels.npy", y)
    semimix_seconds = config.time_fit("train", "table.npy", "--labels-from", "labels.npy")
    error = np.mean(config.predict_classes("test.npy") != true_labels)
    yield [
        "`train`",
        format_duration(semimix_seconds),
        f"{error:.1%}",
        format_ratio(peer_seconds / semimix_seconds),
    ]

    runs = []
    for seed in range(5):
        np.save("labels.npy", mask_labels(y, 10, seed))
        runs.append(
            (config.time_fit(*SEMI), np.mean(config.predict_classes("test.npy") != true_labels))
        )
    seconds, error = np.mean(runs, axis=0)
    yield [
        "`semi`, 10 labels per class, mean of five masks",
        format_duration(seconds),
        f"{error:.1%}",
        "",
    ]


def run_label_spreading(neighbours: int, true_labels: Classes) -> tuple[float, float]:
    """Returns the error and seconds. The default alpha and max_iter propagate too little."""
    peer = LabelSpreading("knn", n_neighbors=neighbours, alpha=0.99, max_iter=1000, n_jobs=THREADS)
    with warnings.catch_warnings(action="ignore"):  # warns of rows that no label reaches
        seconds = measure_median_time(lambda: peer.fit(np.load("table.npy"), np.load("labels.npy")))
    return float(np.mean(peer.transduction_ != true_labels)), seconds


def time_shapes(config: BenchmarkConfig) -> TableRows:
    """Shaped classes: error with 3 labels in each, and adjusted Rand index with none"""
    yield ["Table", "Job", "Peer", "Its time", "Its score", "semimix", "Score", "Speed-up"]
    for shape in "spirals", "rings":
        x, y = draw_shape(shape, config.scale_row_count(100_000))
        name = f"{shape}, {len(x):,} × 2"
        np.save("table.npy", x)
        np.save("labels.npy", mask_labels(y, 3))

        # The peer is tuned on the hidden labels, and is charged only for its best run.
        (error, peer_seconds), count = min(
            (run_label_spreading(count, y), count) for count in (10, 30)
        )
        peer = [
            f"LabelSpreading, {count} neighbours",
            format_duration(peer_seconds),
            f"{error:.1%}",
        ]
        semimix_seconds = config.time_fit(*SEMI)
        score = f"{np.mean(config.predict_classes('table.npy') != y):.1%}"
        yield [
            name,
            "`semi`",
            *peer,
            format_duration(semimix_seconds),
            score,
            format_ratio(peer_seconds / semimix_seconds),
        ]

        # The default min_cluster_size of 5 would break so many rows into fragments.
        density = HDBSCAN(max(25, len(x) // 100), min_samples=25, n_jobs=THREADS, copy=False)
        peer_seconds = measure_median_time(partial(density.fit, x))
        peer = [
            "HDBSCAN",
            format_duration(peer_seconds),
            f"{adjusted_rand_score(y, density.labels_):.3f}",
        ]
        semimix_seconds = config.time_fit("cluster", "table.npy")
        score = f"{adjusted_rand_score(y, config.predict_classes('table.npy')):.3f}"
        yield [
            name,
            "`cluster`",
            *peer,
            format_duration(semimix_seconds),
            score,
            format_ratio(peer_seconds / semimix_seconds),
        ]


def time_other_jobs(config: BenchmarkConfig) -> TableRows:
    """Other jobs, from the shortest to the longest"""
    yield ["Job", "Time"]
    latency = run_for_numbers(config.driver, "latency", 16, 8)[0]
    yield ["`smx_predict`, one row of 16 features, 8 components", format_duration(latency)]
    yield ["`semimix --version`", format_duration(time_command(config.semimix, "--version"))]
    for name in "wine", "digits":
        table = pd.read_csv(DATASETS / f"{name}.csv")
        table["class"] = mask_labels(pd.factorize(table["class"])[0], 20)
        table.to_csv("table.csv", index=False)
        seconds = config.time_fit("semi", "table.csv", "--label", "class", "--unlabelled=-1")
        yield [f"`semi`, {name}, 20 labels per class", format_duration(seconds)]

    rows = config.scale_row_count(1_000_000)
    np.save("table.npy", GaussianBlobs.draw(rows, 10, 5).x)
    yield [f"`cluster`, {rows:,} × 10", format_duration(config.time_fit("cluster", "table.npy"))]
    blobs = GaussianBlobs.draw(rows, 16, 10)
    np.save("table.npy", blobs.x)
    np.save("labels.npy", mask_labels(blobs.classes.astype(np.int64), 100))
    yield [
        f"`semi`, {rows:,} × 16, 10 classes, 1,000 labels",
        format_duration(config.time_fit(*SEMI)),
    ]
