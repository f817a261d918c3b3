"""Large files, bounded memory and several processes."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    THREADS,
    BenchmarkConfig,
    GaussianBlobs,
    TableRows,
    format_duration,
    format_megabytes,
    format_ratio,
    measure_median_time,
    run_with_peak_memory,
    save_csv,
    save_repeated,
    time_command,
)


def save_csv_repeated(path: str, size: int) -> None:
    """Repeats the rows of block.csv until the file has `size` bytes."""
    header, body = Path("block.csv").read_bytes().split(b"\n", 1)
    with open(path, "wb") as file:
        file.write(header + b"\n")
        while file.tell() < size:
            file.write(body)
    os.sync()


def time_reading(config: BenchmarkConfig) -> TableRows:
    """Reading CSV"""
    memory = ["Peak over matrix", "Peak of `predict`", "Peak of `sample`"]
    yield ["File", "pandas", "semimix", "Speed-up", *memory]
    blobs = GaussianBlobs.draw(10_000, 16, 8)
    save_csv("block.csv", blobs.x, blobs.classes)
    blobs.save_start("start.json")
    for size in config.scale_row_count(200_000_000), config.scale_row_count(2_000_000_000):
        save_csv_repeated("table.csv", size)
        peer_seconds = measure_median_time(lambda: pd.read_csv("table.csv"))
        text, _, peak = run_with_peak_memory(config.driver, "read", "table.csv", THREADS)
        semimix_seconds, matrix = map(float, text.split())
        streams = [
            ["predict", "start.json", "table.csv"],
            ["sample", "start.json", "-n", str(size // 300)],
        ]
        peaks = [
            run_with_peak_memory(config.semimix, *arguments, "-o", os.devnull)[2]
            for arguments in streams
        ]
        yield [
            format_megabytes(size),
            format_duration(peer_seconds),
            format_duration(semimix_seconds),
            format_ratio(peer_seconds / semimix_seconds),
            format_ratio(peak / matrix),
            *map(format_megabytes, peaks),
        ]


def write_inputs(config: BenchmarkConfig, millions: int) -> int:
    """Writes `millions` million rows of 16 features, their classes and an initial model."""
    blobs = GaussianBlobs.draw(config.scale_row_count(1_000_000), 16, 8)
    save_repeated("table.npy", blobs.x, millions)
    np.save("classes.npy", np.tile(blobs.classes, millions))
    blobs.save_start("start.json")
    return len(blobs.x) * millions


def build_em_arguments(count: int, threads: int) -> list[str]:
    options = f"--plain --init start.json --tol 0 --max-iter {count} --threads {threads} --quiet"
    return f"cluster table.npy {options}".split()


def build_mpi_command(config: BenchmarkConfig, ranks: int) -> list[object]:
    launcher = os.environ.get("MPIRUN", "mpirun").split()
    local = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    local += ["--allow-run-as-root"] * (os.geteuid() == 0)
    return [*launcher, *local, "-n", ranks, config.build / "tools/semimix-mpi"]


def time_row_scaling(config: BenchmarkConfig) -> TableRows:
    """Time at ten times the rows"""
    semimix = config.semimix
    jobs: dict[str, list[object]] = {
        "10 EM steps": [semimix, *build_em_arguments(10, THREADS)],
        "10 EM steps, 2 MPI ranks": [*build_mpi_command(config, 2), *build_em_arguments(10, 1)],
        "`cluster -k 8`": [semimix, "cluster", "table.npy", "-k", 8, "--covariance", "full"],
        "`train`": [semimix, "train", "table.npy", "--labels-from", "classes.npy"],
        "`predict`": [semimix, "predict", "start.json", "table.npy", "-o", os.devnull],
    }
    sizes, times = [], []
    for millions in 1, 10:
        sizes.append(f"{write_inputs(config, millions):,} × 16")
        times.append([time_command(*arguments) for arguments in jobs.values()])
    yield ["Job", *sizes, "Growth"]
    for name, small, large in zip(jobs, *times, strict=True):
        yield [name, format_duration(small), format_duration(large), format_ratio(large / small)]


def time_bounded_memory(config: BenchmarkConfig) -> TableRows:
    """Five EM steps on a cached file, in memory and under `--memory 256M`"""
    yield ["File", "In memory", "Peak", "Bounded", "Peak", "Rate"]
    size = write_inputs(config, 32) * 16 * 8
    _, unbounded, unbounded_peak = run_with_peak_memory(
        config.semimix, *build_em_arguments(5, THREADS), "--memory", "16G"
    )
    _, bounded, peak = run_with_peak_memory(
        config.semimix, *build_em_arguments(5, THREADS), "--memory", "256M"
    )
    yield [
        f"{size / 1e9:.1f} GB",
        format_duration(unbounded),
        format_megabytes(unbounded_peak),
        format_duration(bounded),
        format_megabytes(peak),
        format_ratio(unbounded / bounded),
    ]


def time_mpi_ranks(config: BenchmarkConfig) -> TableRows:
    """Fifty EM steps under MPI, one thread to a rank, with start-up and reading"""
    yield ["Table", "1 rank", "2 ranks", "Speed-up"]
    rows = write_inputs(config, 2)
    one, two = (
        time_command(*build_mpi_command(config, count), *build_em_arguments(50, 1))
        for count in (1, 2)
    )
    yield [f"{rows:,} × 16", format_duration(one), format_duration(two), format_ratio(one / two)]
