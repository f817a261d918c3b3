"""What the figures depend on."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
from common import R_SCRIPT, THREADS, BenchmarkConfig, TableRows, measure_median_time, run_command
from threadpoolctl import threadpool_info


def measure_gemm_rate(dtype: type[np.floating], side: int = 2000) -> str:
    square = np.ones((side, side), dtype)
    return f"{2 * side**3 / measure_median_time(lambda: square @ square) / 1e9:.0f} GFLOP/s"


def describe_machine(config: BenchmarkConfig) -> TableRows:
    """The machine and the programs"""
    yield ["What", "Which"]
    pairs = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    cpu_info = {key.strip(): value.strip() for key, _, value in pairs}
    model = [
        f"{key} {cpu_info[key]}" for key in ("cpu family", "model", "CPU part") if key in cpu_info
    ]
    yield ["Processor", ", ".join([cpu_info.get("model name", "unnamed"), *model])]
    yield ["Threads", str(THREADS)]
    release = run_command(config.semimix, "--version").splitlines()[0].split()[-1]
    yield ["semimix", f"{release}, {run_command(config.driver, 'isa').strip()} kernels"]
    for blas in threadpool_info():
        if blas["user_api"] == "blas":
            kernels = f"{blas.get('architecture', 'unnamed')} kernels"
            yield ["The peers' BLAS", f"{blas['internal_api']} {blas['version']}, {kernels}"]
    yield ["DGEMM", measure_gemm_rate(np.float64)]
    yield ["SGEMM", measure_gemm_rate(np.float32)]
    for package in "scikit-learn", "pandas", "LightGBM", "pomegranate", "torch":
        yield [package, version(package)]
    yield ["Armadillo", run_command(config.armadillo).split()[0]]
    yield ["mclust", run_command(*R_SCRIPT, "version")]
