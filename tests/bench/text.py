"""Documents, beside SciPy and scikit-learn."""

import numpy as np
import pandas as pd
from common import (
    THREADS,
    BenchmarkConfig,
    Classes,
    TableRows,
    format_duration,
    format_ratio,
    mask_labels,
    measure_median_time,
    time_command,
)
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

CLASS_COUNT, WORD_COUNT, DOCUMENT_WORDS = 20, 40_000, 200
STEP_COUNT = 20


def draw_documents(row_count: int) -> tuple[list[str], Classes]:
    """Words follow Zipf's law, with a log-normal factor for each class."""
    rng = np.random.default_rng(0)
    classes = np.arange(row_count, dtype=np.int64) % CLASS_COUNT
    weights = rng.lognormal(0, 0.4, (CLASS_COUNT, WORD_COUNT)) / np.arange(10, WORD_COUNT + 10)
    cumulative = np.cumsum(weights, axis=1) / weights.sum(axis=1, keepdims=True)
    rows = (np.searchsorted(cumulative[c], rng.random(DOCUMENT_WORDS)) for c in classes)
    return [" ".join(f"w{word}" for word in row.tolist()) for row in rows], classes


def time_scipy_step(documents: list[str], classes: Classes) -> float:
    counts = CountVectorizer(min_df=2, dtype=np.float64).fit_transform(documents)
    responsibilities = softmax(np.eye(CLASS_COUNT)[classes], axis=1)

    def run_step() -> None:
        sums = counts.T @ responsibilities + 1
        log_priors = np.log(responsibilities.mean(axis=0))
        softmax(counts @ np.log(sums / sums.sum(axis=0)) + log_priors, axis=1)

    return measure_median_time(run_step)


def time_semimix_step(config: BenchmarkConfig) -> float:
    arguments = "semi", "partial.csv", "--label", "class", "--text", "text", "--plain", "--tol", 0
    short, long = (config.time_fit(*arguments, "--max-iter", n) for n in (1, 1 + STEP_COUNT))
    return (long - short) / STEP_COUNT


def compare_times(job: str, seconds: float, peer_seconds: float) -> list[str]:
    durations = format_duration(seconds), format_duration(peer_seconds)
    return [job, *durations, format_ratio(peer_seconds / seconds)]


def time_text(config: BenchmarkConfig) -> TableRows:
    """Synthetic text in 20 classes. The peer is TF-IDF and LinearSVC with a 5-fold choice of C"""
    documents, classes = draw_documents(config.scale_row_count(20_000))
    partial = pd.Series(mask_labels(classes, 20)).astype(str).replace("-1", "")
    pd.DataFrame({"text": documents, "class": classes}).to_csv("full.csv", index=False)
    pd.DataFrame({"text": documents, "class": partial}).to_csv("partial.csv", index=False)
    search = GridSearchCV(LinearSVC(), {"C": [0.1, 1, 10]}, n_jobs=THREADS)
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), search)
    options = "--label", "class", "--text", "text"

    yield ["job", "semimix", "peer", "speed-up"]
    yield compare_times(
        "one EM step", time_semimix_step(config), time_scipy_step(documents, classes)
    )
    yield compare_times(
        "train",
        config.time_fit("train", "full.csv", *options),
        measure_median_time(lambda: peer.fit(documents, classes)),
    )
    yield compare_times(
        "predict",
        time_command(config.semimix, "predict", "model.json", "full.csv", "--threads", THREADS),
        measure_median_time(lambda: peer.predict(documents)),
    )
    yield ["semi", format_duration(config.time_fit("semi", "partial.csv", *options)), "", ""]
