"""What a user of pandas and scikit-learn would write: script.py JOB FILE COMPONENTS TYPE

Prints the seconds that the job takes, without imports, and for `cluster` its log-likelihood.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import measure_median_time
from numpy.typing import ArrayLike, NDArray
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

job, path, components = sys.argv[1], sys.argv[2], int(sys.argv[3])
dtype = np.dtype(sys.argv[4])
mixture = GaussianMixture(components, random_state=0)
classifier = QuadraticDiscriminantAnalysis(reg_param=1e-3)


def read_table() -> tuple[NDArray[np.floating], ArrayLike]:
    if path.endswith(".npy"):
        return np.load(path).astype(dtype, copy=False), np.load("classes.npy")
    table = pd.read_csv(path)
    classes = table.pop("class")
    return table.to_numpy(dtype), classes


def write_predictions() -> None:
    posteriors = classifier.predict_proba(read_table()[0])
    columns = {"class": posteriors.argmax(axis=1), "probability": posteriors.max(axis=1)}
    pd.DataFrame(columns).to_csv("out.csv", index=False)


def write_sample(rows: int) -> None:
    drawn, classes = mixture.sample(rows)
    pd.DataFrame(drawn).assign(label=classes).to_csv("out.csv", index=False)


if job == "cluster":
    print(
        measure_median_time(lambda: mixture.fit(read_table()[0])),
        mixture.score_samples(read_table()[0]).sum(dtype=float),
    )
elif job == "train":
    print(measure_median_time(lambda: classifier.fit(*read_table())))
elif job == "predict":
    classifier.fit(*read_table())
    print(measure_median_time(write_predictions))
else:
    x = read_table()[0]
    mixture.fit(x[:5000])
    warnings.filterwarnings("ignore", "covariance is not symmetric")  # float32 rounds it
    print(measure_median_time(lambda: write_sample(len(x))))
