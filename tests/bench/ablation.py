"""What each optional mechanism of a default fit is worth."""

import io
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    BENCH_DIRECTORY,
    THREADS,
    BenchmarkConfig,
    Classes,
    TableRows,
    draw_shape,
    mask_labels,
    run_command,
)
from sklearn.metrics import adjusted_rand_score

JOBS = {"`semi`: % error": "semi", "`train`: % error": "train"}
JOBS |= {"`cluster -k`: index": "cluster -k", "`cluster`: index": "cluster"}
LABELS_PER_CLASS = 5
CLASSIFIER_MECHANISMS = {"shift-detection", "averaging", "refinement", "local-member"}


def load_tables(directory: Path) -> Iterator[tuple[pd.DataFrame, Classes]]:
    """The tables with a class in every row, and generated shapes."""
    for path in sorted(directory.glob("*.csv")):
        table = pd.read_csv(path)
        if "class" in table and "text" not in table and table["class"].notna().all():
            yield table.drop(columns="class"), pd.factorize(table["class"])[0]
    for shape in "spirals", "rings", "moons":
        x, classes = draw_shape(shape, 1000)
        yield pd.DataFrame(x, columns=["x1", "x2"]), classes


def write_job(job: str, index: int, x: pd.DataFrame, classes: Classes) -> tuple[list[str], Classes]:
    """Returns the command's arguments, and the true class of each row that is scored, or -1."""
    path = f"{job.replace(' ', '')}-{index}.csv"
    if job.startswith("cluster"):
        x.to_csv(path, index=False)
        return ["cluster", path, *["-k", str(classes.max() + 1)] * job.endswith("-k")], classes
    labels = mask_labels(classes, LABELS_PER_CLASS, index)
    is_in_half = np.random.default_rng(index).random(len(classes)) < 0.5
    is_labelled = labels >= 0 if job == "semi" else is_in_half
    x.assign(label=np.where(is_labelled, classes, -1)).to_csv(path, index=False)
    return [job, path, "--label", "label", "--unlabelled=-1"], np.where(is_labelled, -1, classes)


def score_job(program: Path, job: tuple[list[str], Classes]) -> float:
    arguments, classes = job
    output = run_command(program, *arguments, "--threads", 1, "--quiet", "--predictions", "-")
    predicted = pd.read_csv(io.StringIO(output))["class"]
    if arguments[0] == "cluster":
        return float(100 * adjusted_rand_score(classes, predicted))
    return float(100 * np.mean((predicted != classes)[classes >= 0]))


def score_ablation(config: BenchmarkConfig) -> TableRows:
    """Mean scores with one mechanism disabled"""
    program = config.build / "tests/bench/ablation"
    mechanisms = re.findall(r'\{"([a-z-]+)", SMX_', (BENCH_DIRECTORY / "ablation.c").read_text())
    tables = list(load_tables(config.tables))
    jobs = {
        job: [write_job(job, index, *table) for index, table in enumerate(tables)]
        for job in JOBS.values()
    }
    yield ["Without", *JOBS]
    for mechanism in ["nothing", *mechanisms]:
        os.environ["SEMIMIX_WITHOUT"] = mechanism
        cells = [mechanism]
        for job, fits in jobs.items():
            if job.startswith("cluster") and mechanism in CLASSIFIER_MECHANISMS:
                cells.append("")
                continue
            with ThreadPoolExecutor(THREADS) as executor:
                cells.append(
                    f"{np.mean(list(executor.map(partial(score_job, program), fits))):.1f}"
                )
        yield cells
