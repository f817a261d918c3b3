"""How the time and memory of each feature grow with the table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import (
    THREADS,
    BenchmarkConfig,
    GaussianBlobs,
    TableRows,
    draw_shape,
    format_duration,
    format_megabytes,
    format_ratio,
    make_column_names,
    mask_labels,
    run_with_peak_memory,
)
from sklearn.datasets import dump_svmlight_file

TIMEOUT_SECONDS = 30


class Size(NamedTuple):
    rows: int = 10_000
    columns: int = 10
    classes: int = 4

    def __str__(self) -> str:
        return f"{self.rows:,} × {self.columns:,}, {self.classes:,} classes"


def draw_gaussian(size: Size) -> pd.DataFrame:
    blobs = GaussianBlobs.draw(*size)
    table = pd.DataFrame(blobs.x, columns=make_column_names(size.columns))
    return table.assign(**{"class": [f"c{index}" for index in blobs.classes]})


def draw_categorical(size: Size, column_step: int = 1) -> pd.DataFrame:
    table = draw_gaussian(size)
    for name in table.columns[:-1:column_step]:
        table[name] = pd.qcut(table[name], 5, list("abcde"))
    return table


def draw_mixed(size: Size) -> pd.DataFrame:
    return draw_categorical(size, column_step=2)


def draw_skewed(size: Size) -> pd.DataFrame:
    table = draw_gaussian(size)
    table.iloc[:, :-1] = np.exp(table.iloc[:, :-1].to_numpy())
    return table


def draw_incomplete(size: Size) -> pd.DataFrame:
    hidden = np.random.default_rng(1).random((size.rows, size.columns + 1)) < 0.1
    hidden[:, -1] = False
    return draw_gaussian(size).mask(hidden)


def draw_spirals(size: Size) -> pd.DataFrame:
    x, y = draw_shape("spirals", size.rows, size.columns)
    labels = pd.Series(mask_labels(y, 3)).map({0: "c0", 1: "c1"})
    return pd.DataFrame(x, columns=make_column_names(size.columns)).assign(**{"class": labels})


def write_csv(table: pd.DataFrame) -> None:
    table.round(4).to_csv("table", index=False)


def write_arff(table: pd.DataFrame) -> None:
    lines = ["@relation table", *(f"@attribute {name} numeric" for name in table.columns[:-1])]
    lines += [f"@attribute class {{{','.join(table['class'].unique())}}}", "@data\n"]
    Path("table").write_text("\n".join(lines))
    table.round(4).to_csv("table", mode="a", header=False, index=False)


def write_libsvm(table: pd.DataFrame) -> None:
    x = table.iloc[:, :-1].to_numpy().round(4)
    dump_svmlight_file(x * (abs(x) > 1), pd.factorize(table["class"])[0], "table", zero_based=False)


class Feature(NamedTuple):
    arguments: str
    draw: Callable[[Size], pd.DataFrame] = draw_gaussian
    base: Size = Size()
    second_dimension: str = "columns"  # scaled by 10, as the rows are
    save: Callable[[pd.DataFrame], None] = write_csv

    def prepare(self, config: BenchmarkConfig, scaled_dimension: str | None = None) -> Size:
        """Writes the file `table`."""
        size = self.base._replace(rows=config.scale_row_count(self.base.rows, 1000))
        if scaled_dimension:
            size = size._replace(**{scaled_dimension: 10 * getattr(size, scaled_dimension)})
        self.save(self.draw(size))
        return size


TRAIN, CLUSTER = "train --label class", "cluster --ignore class"
FEATURES = {
    "numbers alone": Feature(TRAIN),
    "categories": Feature(TRAIN, draw_mixed),
    "latent classes": Feature(CLUSTER, draw_categorical),
    "transforms": Feature(TRAIN, draw_skewed),
    "projection": Feature(TRAIN, base=Size(2000, 250)),
    "missing cells": Feature(TRAIN, draw_incomplete),
    "many classes": Feature(TRAIN, base=Size(classes=50), second_dimension="classes"),
    "the graph, with labels": Feature(
        "semi --label class", draw_spirals, Size(columns=2, classes=2)
    ),
    "the graph, without": Feature(CLUSTER, draw_spirals, Size(columns=2, classes=2)),
    "the bootstrap": Feature(f"{CLUSTER} -k 4 --bootstrap 10", base=Size(2000, 4)),
    "experiments": Feature("experiment --label class --labels 5 --repeats 2", base=Size(2000, 4)),
    "ARFF": Feature(f"{TRAIN} --plain", base=Size(20_000), save=write_arff),
    "LIBSVM": Feature("train --label label --plain", base=Size(20_000), save=write_libsvm),
}


def measure_feature(config: BenchmarkConfig, feature: Feature) -> tuple[float, int]:
    arguments = *feature.arguments.split(), "table", "--threads", THREADS, "-o", "result"
    return run_with_peak_memory(config.semimix, *arguments, timeout=TIMEOUT_SECONDS)[1:]


def measure_features(config: BenchmarkConfig) -> TableRows:
    """Each feature's time and peak memory, and their growth at ten times the size"""
    growth = ["Time", "Peak"]
    yield ["Feature", "Table", *growth, "10 × rows: time", "Peak", "10 ×", *growth]
    for name, feature in FEATURES.items():
        size = feature.prepare(config)
        base, base_peak = measure_feature(config, feature)
        cells = []
        for scaled_dimension in "rows", feature.second_dimension:
            feature.prepare(config, scaled_dimension)
            seconds, peak = measure_feature(config, feature)
            ratios = [format_ratio(seconds / base), format_ratio(peak / base_peak)]
            cells += [scaled_dimension, *(ratios if peak else [f"> {ratios[0]}", "stopped"])]
        yield [name, str(size), format_duration(base), format_megabytes(base_peak), *cells[1:]]
