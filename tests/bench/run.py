"""Run the benchmarks and print Markdown tables. `make bench` builds what they need and calls this.

They need Python 3.12 with pandas, scikit-learn, LightGBM and pomegranate; R with mclust and poLCA;
Armadillo; GNU time; and Fashion-MNIST.
`packages` and `calls` also need semimix's Python and R packages.
`graph` and `nearest` need FAISS, pynndescent and umap-learn; graph.py has their variables.
RSCRIPT, MPIRUN and FASHION_MNIST say where those are, and TMPDIR where to put up to 5 GB of tables.
"""

import argparse
import contextlib
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from ablation import score_ablation
from accuracy import score_clustering, score_few_labels, score_half_labelled, score_imputation
from commands import time_commands
from common import DATASETS, BenchmarkConfig, TableRows
from defaults import (
    time_default_cluster,
    time_default_train,
    time_fashion_mnist,
    time_other_jobs,
    time_shapes,
)
from features import measure_features
from graph import time_graph_fits, time_graph_scaling, time_neighbour_search
from iteration import time_iteration, time_missing_cells, time_shape_sweep
from latent import score_calibration, time_latent_classes
from machine import describe_machine
from packages import time_package_calls, time_package_fits
from scale import time_bounded_memory, time_mpi_ranks, time_reading, time_row_scaling
from text import time_text

BenchmarkPart = Callable[[BenchmarkConfig], TableRows]
PARTS: dict[str, BenchmarkPart] = {
    "iteration": time_iteration,
    "commands": time_commands,
    "cluster": time_default_cluster,
    "train": time_default_train,
    "fashion": time_fashion_mnist,
    "shapes": time_shapes,
    "graph": time_graph_fits,
    "nearest": time_neighbour_search,
    "surfaces": time_graph_scaling,
    "waits": time_other_jobs,
    "features": measure_features,
    "text": time_text,
    "packages": time_package_fits,
    "sweep": time_shape_sweep,
    "missing": time_missing_cells,
    "calls": time_package_calls,
    "reading": time_reading,
    "growth": time_row_scaling,
    "memory": time_bounded_memory,
    "ranks": time_mpi_ranks,
    "latent": time_latent_classes,
    "calibration": score_calibration,
    "impute": score_imputation,
    "few": score_few_labels,
    "half": score_half_labelled,
    "clusters": score_clustering,
    "ablation": score_ablation,
}


def run_part(part: BenchmarkPart, config: BenchmarkConfig) -> bool:
    print(f"\n### {part.__doc__}\n")
    start = time.monotonic()
    try:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            for index, cells in enumerate(part(config)):
                print("|", " | ".join(cells), "|", flush=True)
                if index == 0:
                    print("|---" * len(cells) + "|")
    except Exception:  # noqa: BLE001 - the other parts can still run
        traceback.print_exc()
        return False
    print(f"({part.__name__} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default all")
    parser.add_argument("--build", type=Path, default=Path(), help="the build directory")
    parser.add_argument("--scale", type=float, default=1, help="below 1, shrinks the tables")
    parser.add_argument(
        "--tables", type=Path, default=DATASETS, help="CSV files for `cluster` and `train`"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{unknown.pop()}'; expected any of {', '.join(PARTS)}")
    config = BenchmarkConfig(options.build.resolve(), options.scale, options.tables.resolve())
    parts = [describe_machine, *(PARTS[name] for name in options.parts or PARTS)]
    finished = [run_part(part, config) for part in parts]
    return 0 if all(finished) else 1


if __name__ == "__main__":
    sys.exit(main())
