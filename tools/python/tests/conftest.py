"""The tests need the package installed, and the command `semimix` on PATH to compare with."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATASETS = Path(__file__).resolve().parents[3] / "datasets"


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_command():
    def run(*arguments):
        line = ["semimix", *map(str, arguments)]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def load_dataset():
    return lambda name: pd.read_csv(DATASETS / f"{name}.csv", float_precision="round_trip")


@pytest.fixture
def iris(load_dataset):
    table = load_dataset("iris")
    return table.drop(columns="class"), table["class"]


@pytest.fixture
def mixed_frame():
    """A frame with every kind of column, and missing cells, and its labels."""
    rng = np.random.default_rng(0)
    rows = 300
    y = rng.integers(2, size=rows)

    def add_noise(accuracy):
        return np.where(rng.random(rows) < accuracy, y, 1 - y)

    X = pd.DataFrame(
        {
            "name": [f"person {i}" for i in rng.permutation(rows)],
            "size": rng.normal(3 * y, 1).round(3),
            "visits": pd.array(rng.poisson(20 + 5 * y), "Int64"),
            "colour": pd.Categorical.from_codes(add_noise(0.9), ["red", "blue"]),
            "town": np.array(["Zürich", "Ayr"])[add_noise(0.8)],
            "member": pd.array(add_noise(0.7) == 1, "boolean"),
        }
    )
    for step, column in enumerate(X.columns[1:]):
        X.loc[step::17, column] = None
    return X, pd.Series(np.array(["no", "yes"])[y], name="class")
