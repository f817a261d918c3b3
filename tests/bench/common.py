"""What the benchmarks share: synthetic tables, timing and Markdown."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

THREADS = int(os.environ.get("OMP_NUM_THREADS", "2"))  # the peers read this variable too
BENCH_DIRECTORY = Path(__file__).resolve().parent
DATASETS = BENCH_DIRECTORY.parents[1] / "datasets"
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
R_SCRIPT = [RSCRIPT, BENCH_DIRECTORY / "script.R"]

Matrix = NDArray[np.float64]
Classes = NDArray[np.int64]
TableRows = Iterator[list[str]]  # a Markdown table, header first


@dataclass(frozen=True)
class BenchmarkConfig:
    """Programs to time. The working directory is temporary."""

    build: Path
    scale: float
    tables: Path

    @property
    def semimix(self) -> Path:
        return self.build / "tools/semimix"

    @property
    def driver(self) -> Path:
        return self.build / "tests/bench/driver"

    @property
    def armadillo(self) -> Path:
        return self.build / "tests/bench/armadillo"

    def scale_row_count(self, full_count: int, min_rows: int = 2000) -> int:
        return max(round(full_count * self.scale), min(full_count, min_rows))

    def time_fit(self, *arguments: object) -> float:
        """Returns the median seconds, and leaves the model in model.json."""
        return time_command(
            self.semimix, *arguments, "--threads", THREADS, "-q", "-o", "model.json"
        )

    def predict_classes(self, path: str) -> Classes:
        run_command(self.semimix, "predict", "model.json", path, "-o", "out.csv")
        return np.asarray(pd.read_csv("out.csv")["class"])


@dataclass(frozen=True)
class GaussianBlobs:
    """Equal-sized Gaussian classes, with means drawn from N(0, separation² / features)."""

    x: Matrix
    classes: NDArray[np.int32]
    means: Matrix

    @staticmethod
    def draw(rows: int, features: int, components: int, separation: float = 3) -> "GaussianBlobs":
        rng = np.random.default_rng(0)
        means = rng.normal(0, separation / features**0.5, (components, features))
        sds = rng.uniform(0.8, 1.2, means.shape)
        classes = rng.permutation(np.arange(rows, dtype=np.int32) % components)
        x = means[classes] + sds[classes] * rng.standard_normal((rows, features))
        return GaussianBlobs(x, classes, means)

    def save_start(self, path: str) -> None:
        count, features = self.means.shape
        names = [f"c{k}" for k in range(count)]
        shared = {"weight": 1 / count, "covariance": np.eye(features).tolist()}
        components = [
            {"class": name, "mean": mean.tolist(), **shared}
            for name, mean in zip(names, self.means, strict=True)
        ]
        header = {"format": "semimix-model", "version": 1, "covariance": "VVV"}
        body = {"features": make_column_names(features), "classes": names, "components": components}
        Path(path).write_text(json.dumps(header | body))


def draw_shape(shape: str, rows: int, features: int = 2) -> tuple[Matrix, Classes]:
    """Two spirals, three rings or two moons, with noise in any further features."""
    rng = np.random.default_rng(0)
    y = np.arange(rows, dtype=np.int64) % (3 if shape == "rings" else 2)
    position = rng.random(rows)
    angle = np.sqrt(4 + 96 * position)  # so that the rows lie evenly along a spiral
    curve = {
        "spirals": angle * np.exp(1j * (angle + np.pi * y)),
        "rings": 3 * (y + 1) * np.exp(2j * np.pi * position),
        "moons": 5 * (np.exp(1j * np.pi * (position + y)) + y * (1 + 0.5j)),
    }[shape]
    x = rng.standard_normal((rows, features))
    x[:, :2] = 0.3 * x[:, :2] + np.column_stack([curve.real, curve.imag])
    return x, y


def make_column_names(features: int) -> list[str]:
    return [f"x{j + 1}" for j in range(features)]


def mask_labels(classes: Classes, per_class: int, seed: int = 0) -> Classes:
    """Keeps `per_class` random labels in each class, and sets the rest to -1."""
    shuffled = pd.Series(classes).sample(frac=1, random_state=seed)
    return np.asarray(
        shuffled.where(shuffled.groupby(shuffled).cumcount() < per_class, -1).sort_index()
    )


def save_csv(path: str, x: NDArray[np.generic], classes: NDArray[np.int32]) -> None:
    header = ",".join([*make_column_names(x.shape[1]), "class"])
    np.savetxt(path, np.column_stack([x, classes]), "%.7g", ",", header=header, comments="")


def save_repeated(path: str, x: Matrix, repeat_count: int) -> None:
    """Saves a .npy matrix that may be too large to build in memory."""
    with open(path, "wb") as file:
        shape = (len(x) * repeat_count, x.shape[1])
        header = {"descr": x.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(repeat_count):
            x.tofile(file)
    os.sync()  # or the kernel would write it out during the timing


def run_command(*command: object, timeout: float | None = None) -> str:
    """Returns the standard output, or "" if the command is killed after `timeout` seconds."""
    arguments = [str(word) for word in command]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            text = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            return ""
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return text


def run_for_numbers(*command: object, timeout: float | None = None) -> list[float]:
    return [float(word) for word in run_command(*command, timeout=timeout).split()]


def measure_median_time(function: Callable[[], object]) -> float:
    """The median seconds of up to 15 calls, stopping once they total one second."""
    seconds: list[float] = []
    while len(seconds) < 15 and sum(seconds) < 1:
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def time_command(*command: object) -> float:
    return measure_median_time(lambda: run_command(*command))


def run_with_peak_memory(*command: object, timeout: float | None = None) -> tuple[str, float, int]:
    """Returns a command's output, seconds and peak resident bytes (0 after a timeout)."""
    # A child of this process would inherit its peak RSS, so GNU time runs the command.
    arguments = "time", "-f", "%M", "-o", "usage", *command
    texts: list[str] = []
    seconds = measure_median_time(lambda: texts.append(run_command(*arguments, timeout=timeout)))
    return texts[-1], seconds, 1024 * int(Path("usage").read_text() or 0)


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def format_duration(seconds: float) -> str:
    unit, size = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= pair[1])
    return f"{format_number(seconds / (size or 1e-6))} {unit}"


def format_ratio(value: float) -> str:
    return f"{format_number(value)}×"


def format_megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
