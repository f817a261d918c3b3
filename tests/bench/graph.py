"""The neighbour graph against FAISS, pynndescent and UMAP, which only these parts import.

FASHION_MNIST may name a directory of the original MNIST, whose files have the same names.
SEMIMIX_BASELINE may name an earlier release's command.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import (
    THREADS,
    BenchmarkConfig,
    Classes,
    TableRows,
    format_duration,
    format_ratio,
    mask_labels,
    run_command,
    run_for_numbers,
    run_with_peak_memory,
    time_command,
)
from defaults import save_fashion
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

LIST_LENGTH = 11  # a row and its 10 neighbours
MIN_RECALL = 0.9
LABEL_OPTIONS = ["--labels-from", "labels.npy", "--unlabelled=-1"]
Points = NDArray[np.float32]


class Timed(NamedTuple):
    result: Classes
    wall_seconds: float
    cpu_seconds: float

    def format_times(self, reference: "Timed") -> list[str]:
        return [
            format_duration(self.wall_seconds),
            format_ratio(self.wall_seconds / reference.wall_seconds),
            format_duration(self.cpu_seconds),
            format_ratio(self.cpu_seconds / reference.cpu_seconds),
        ]


TIME_COLUMNS = ["Time", "Over semimix's", "CPU time", "Over semimix's"]


def time_call(function: Callable[..., Classes], *arguments: object) -> Timed:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result = function(*arguments)
    return Timed(result, time.perf_counter() - wall, sum(os.times()[:4]) - cpu)


def save_images(config: BenchmarkConfig) -> Classes:
    """Saves the training and test images together in table.npy, and returns their classes."""
    parts = ["train", "t10k"]
    classes = [save_fashion(config, part, f"{part}.npy") for part in parts]
    np.save("table.npy", np.concatenate([np.load(f"{part}.npy") for part in parts]))
    return np.concatenate(classes)


def project_images() -> Points:
    x = np.load("table.npy").astype(np.float32)
    return np.ascontiguousarray(PCA(50, svd_solver="covariance_eigh").fit_transform(x))


def search_faiss(x: Points, index_name: str, parameters: str) -> tuple[Points, Classes]:
    faiss = import_module("faiss")
    index = faiss.index_factory(x.shape[1], index_name)
    index.train(x[::4])
    index.add(x)
    faiss.ParameterSpace().set_index_parameters(index, parameters)
    distances, indices = index.search(x, LIST_LENGTH)
    return distances, indices


def run_poisson_learning(labels: Classes) -> Classes:
    distances, indices = search_faiss(project_images(), "IVF256,Flat", "nprobe=4")
    count = len(labels)
    weights = np.exp(-4 * distances / (distances[:, -1:] + 1e-9))[:, 1:]
    starts = np.arange(count + 1) * (LIST_LENGTH - 1)
    graph = sparse.csr_array((weights.ravel(), indices[:, 1:].ravel(), starts), (count, count))
    graph += graph.T
    degrees = graph.sum(1)[:, None]
    sources = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)
    sources[labels >= 0] -= sources[labels >= 0].mean(0)
    scores = np.zeros_like(sources)
    for _ in range(150):
        scores = (sources + graph @ scores) / degrees
    return np.asarray(scores.argmax(1))


def run_umap(x: Points, cluster_count: int) -> Classes:
    embedding = import_module("umap").UMAP(n_components=5, n_jobs=THREADS).fit_transform(x)
    return np.asarray(GaussianMixture(cluster_count, random_state=0).fit_predict(embedding))


def time_graph_fits(config: BenchmarkConfig) -> TableRows:
    """Images with 5 labels per class or none, from .npy"""
    yield ["Method", *TIME_COLUMNS, "Adjusted Rand index"]
    classes = save_images(config)
    labels, class_count = mask_labels(classes, 5), len(set(classes))
    np.save("labels.npy", labels)

    def time_fit(*arguments: object) -> Timed:
        def fit() -> Classes:
            run_command(config.semimix, *arguments, "--threads", THREADS, "-q", "-o", "model.json")
            return classes

        return time_call(fit)._replace(result=config.predict_classes("table.npy"))

    def format_row(name: str, run: Timed) -> list[str]:
        return [name, *run.format_times(semi), f"{adjusted_rand_score(classes, run.result):.2f}"]

    semi = time_fit("semi", "table.npy", *LABEL_OPTIONS)
    yield format_row("`semi`", semi)
    yield format_row("`cluster`", time_fit("cluster", "table.npy", "-k", class_count))
    yield format_row("PCA, FAISS and Poisson learning", time_call(run_poisson_learning, labels))
    x = np.load("table.npy").astype(np.float32)
    run_umap(x[:5000], class_count)  # compiles it
    yield format_row("UMAP and GaussianMixture", time_call(run_umap, x, class_count))


def time_neighbour_search(config: BenchmarkConfig) -> TableRows:
    """Each image's 10 nearest in 50 dimensions: the first setting with a recall of 0.9"""
    yield ["Method", *TIME_COLUMNS, "Recall"]
    save_images(config)
    x = project_images()
    x.tofile("points.bin")
    checked = np.arange(0, len(x), len(x) // 1000)
    expected = NearestNeighbors().fit(x).kneighbors(x[checked], LIST_LENGTH)[1][:, 1:]

    def compute_recall(run: Timed) -> float:
        return float((run.result[checked, :, None] == expected[:, None, :]).any(1).mean())

    def find_accurate(runs: Iterator[Timed]) -> Timed:
        return next(run for run in runs if compute_recall(run) >= MIN_RECALL)

    def search_semimix(probe_count: int) -> Timed:
        program = config.build / "tests/bench/nearest"
        seconds = run_for_numbers(program, *x.shape, LIST_LENGTH, probe_count, THREADS)
        lists = np.fromfile("nearest.bin", np.int64).reshape(-1, LIST_LENGTH)
        return Timed(lists & 0xFFFFFFFF, *seconds)

    def search_index(index_name: str, parameters: str, effort: int) -> Classes:
        return search_faiss(x, index_name, parameters.format(effort))[1]

    def search_descent(effort: int) -> Classes:
        descent = import_module("pynndescent").NNDescent
        graph = descent(x, n_neighbors=LIST_LENGTH, n_trees=effort, n_jobs=THREADS).neighbor_graph
        return np.asarray(graph[0])

    efforts = [2, 3, 4, 5, 6, 8, 12, 16, 32]
    reference = find_accurate(map(search_semimix, efforts))
    yield ["semimix", *reference.format_times(reference), f"{compute_recall(reference):.2f}"]
    peers: dict[str, Callable[[int], Classes]] = {
        f"FAISS {name}": partial(search_index, name, parameters)
        for name, parameters in {
            "IVF256,Flat": "nprobe={}",
            "IVF512,Flat": "nprobe={}",
            "IVF256,PQ25x4fs,RFlat": "k_factor_rf=4,nprobe={}",
            "HNSW16": "efSearch=1{}",
        }.items()
    }
    search_descent(1)  # compiles it
    for name, search in (peers | {"pynndescent": search_descent}).items():
        run = find_accurate(map(partial(time_call, search), efforts))
        yield [name, *run.format_times(reference), f"{compute_recall(run):.2f}"]


def save_surfaces(row_count: int) -> Classes:
    """Saves 10 curved surfaces of 4 dimensions in 64 features, and 5 labels for each."""
    rng = np.random.default_rng(0)
    classes = np.arange(row_count) % 10
    x = rng.standard_normal((row_count, 64), np.float32) / 5
    for c in range(10):
        latent = rng.standard_normal((len(x[c::10]), 4))
        x[c::10] += np.cos(latent @ rng.normal(0, 0.7, (4, 64)) + rng.uniform(0, 7, 64))
    np.save("table.npy", x)
    np.save("labels.npy", mask_labels(classes, 5))
    return classes


def time_graph_scaling(config: BenchmarkConfig) -> TableRows:
    """Curved classes in 64 features: many rows, and the graph's cost on few"""
    yield ["Rows", "Command", "Time", "Peak memory", "Adjusted Rand index", "Over the baseline's"]
    baseline = os.environ.get("SEMIMIX_BASELINE")
    jobs = [["semi", "table.npy", *LABEL_OPTIONS], ["cluster", "table.npy"]]
    for row_count in 2000, config.scale_row_count(1_000_000):
        classes = save_surfaces(row_count)
        for job in jobs:
            arguments = [*job, "--threads", THREADS, "-q", "-o", "model.json"]
            _, seconds, peak_bytes = run_with_peak_memory(config.semimix, *arguments)
            score = adjusted_rand_score(classes, config.predict_classes("table.npy"))
            ratio = ""
            if baseline and row_count == 2000:
                ratio = format_ratio(seconds / time_command(Path(baseline), *arguments))
            sizes = [format_duration(seconds), f"{peak_bytes / 1e6:,.0f} MB"]
            yield [f"{row_count:,}", f"`{job[0]}`", *sizes, f"{score:.2f}", ratio]
