"""Default fits beside the peers', on the bundled tables."""

import io
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import DATASETS, R_SCRIPT, BenchmarkConfig, Classes, Matrix, TableRows, run_command
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.semi_supervised import LabelSpreading

Scores = dict[str, float]
MASK_COUNT = 10


def load_tables() -> Iterator[tuple[str, pd.DataFrame, Classes]]:
    for path in sorted(DATASETS.glob("*.csv")):
        table = pd.read_csv(path)
        is_labelled = "class" in table and table["class"].notna().all()
        if is_labelled and table.drop(columns="class").select_dtypes(exclude="number").empty:
            yield path.stem, table.drop(columns="class"), pd.factorize(table["class"])[0]


def fit_and_predict(config: BenchmarkConfig, *arguments: object) -> Classes:
    run_command(
        config.semimix, arguments[0], "table.csv", *arguments[1:], "--quiet", "-o", "model.json"
    )
    return config.predict_classes("table.csv")


def measure_errors(
    config: BenchmarkConfig, x: pd.DataFrame, y: Classes, labelled_rows: Classes, semi: bool
) -> Scores:
    """Each method's error, in per cent, on the rows outside `labelled_rows`."""
    labels = np.full(len(y), -1)
    labels[labelled_rows] = y[labelled_rows]
    x.assign(label=labels).to_csv("table.csv", index=False)
    predictions_by_method = {
        f"`{job}`": fit_and_predict(config, job, "--label", "label", "--unlabelled=-1")
        for job in ["train", "semi"][: 1 + semi]
    }
    scaled = scale(x)
    peers: dict[str, BaseEstimator] = {
        "Logistic regression": LogisticRegression(max_iter=1000),
        "Shrunk LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    }
    for name, peer in peers.items():
        predictions_by_method[name] = peer.fit(scaled[labelled_rows], y[labelled_rows]).predict(
            scaled
        )
    if semi:
        with warnings.catch_warnings(action="ignore"):  # warns of rows that no label reaches
            predictions_by_method["Label spreading"] = (
                LabelSpreading("knn").fit(scaled, labels).transduction_
            )
    return {
        name: 100 * np.mean((predicted != y)[labels < 0])
        for name, predicted in predictions_by_method.items()
    }


def tabulate(rows: dict[str, Scores]) -> TableRows:
    table = pd.DataFrame(rows).T
    table.loc["**Mean**"] = table.mean()
    yield ["Table", *table.columns]
    for name, scores in table.iterrows():
        yield [str(name), *(f"{score:.1f}" for score in scores)]


def measure_mean_errors(
    config: BenchmarkConfig, x: pd.DataFrame, y: Classes, labels: int | None
) -> Scores:
    """Keeps `labels` labels in each class, or half of each class if `labels` is None."""
    runs = []
    for seed in range(MASK_COUNT):
        order = np.random.default_rng(seed).permutation(len(y))
        class_rows = [order[y[order] == c] for c in np.unique(y)]
        labelled_rows = [rows[: min(labels or len(y), len(rows) // 2)] for rows in class_rows]
        runs.append(measure_errors(config, x, y, np.concatenate(labelled_rows), labels is not None))
    return dict(pd.DataFrame(runs).mean())


def score_few_labels(config: BenchmarkConfig) -> TableRows:
    """Error in per cent, by labels per class"""
    return tabulate(
        {
            f"{name}, {n}": measure_mean_errors(config, x, y, n)
            for name, x, y in load_tables()
            for n in (5, 20)
        }
    )


def score_half_labelled(config: BenchmarkConfig) -> TableRows:
    """Error in per cent, with half of the rows labelled"""
    return tabulate({name: measure_mean_errors(config, x, y, None) for name, x, y in load_tables()})


def measure_agreement(config: BenchmarkConfig, x: pd.DataFrame, y: Classes) -> Scores:
    k = len(np.unique(y))
    x.to_csv("table.csv", index=False)
    assignments = {
        "`cluster`": fit_and_predict(config, "cluster", "-k", k),
        "mclust": np.array(run_command(*R_SCRIPT, "classes", "table.csv", k).split()),
        "GaussianMixture": GaussianMixture(k, random_state=0).fit_predict(scale(x)),
        "KMeans": KMeans(k, n_init=10, random_state=0).fit_predict(scale(x)),
    }
    return {name: 100 * adjusted_rand_score(y, clusters) for name, clusters in assignments.items()}


def score_clustering(config: BenchmarkConfig) -> TableRows:
    """Adjusted Rand index × 100, given the number of classes"""
    return tabulate({name: measure_agreement(config, x, y) for name, x, y in load_tables()})


def run_imputation(config: BenchmarkConfig, *arguments: object) -> Matrix:
    run_command(
        config.semimix, *arguments, "table.csv", "--label", "class", "--quiet", "-o", "model.json"
    )
    text = run_command(config.semimix, "impute", "model.json", "table.csv")
    return np.asarray(pd.read_csv(io.StringIO(text)).drop(columns="class"))


def measure_imputation_errors(config: BenchmarkConfig, name: str, seed: int) -> Scores:
    table = pd.read_csv(DATASETS / f"{name}.csv")
    classes = table.pop("class")
    hidden = np.random.default_rng(seed).random(table.shape) < 0.1
    incomplete = table.mask(hidden)
    incomplete.assign(**{"class": classes}).to_csv("table.csv", index=False)
    filled = {
        f"`{job}`": run_imputation(config, *job.split())
        for job in ["train", "cluster --covariance full", "cluster"]
    }
    centre, deviation = incomplete.mean().to_numpy(), incomplete.std().to_numpy()
    for peer in KNNImputer(), IterativeImputer(random_state=0):
        with warnings.catch_warnings(action="ignore"):  # warns of non-convergence
            scaled = peer.fit_transform((incomplete - centre) / deviation)
        filled[type(peer).__name__] = scaled * deviation + centre
    residuals = {key: ((table - x) / table.std()).to_numpy()[hidden] for key, x in filled.items()}
    return {key: 100 * np.sqrt(np.mean(residual**2)) for key, residual in residuals.items()}


def score_imputation(config: BenchmarkConfig) -> TableRows:
    """Root mean square error of imputed cells, in per cent of a standard deviation"""
    runs = {
        name: pd.DataFrame(
            measure_imputation_errors(config, name, seed) for seed in range(MASK_COUNT)
        )
        for name in ["wine", "wdbc"]
    }
    return tabulate({name: dict(scores.mean()) for name, scores in runs.items()})
