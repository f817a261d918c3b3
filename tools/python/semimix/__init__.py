"""Gaussian mixtures for tables in which all, some or none of the rows have labels."""

from ._analysis import Bootstrap, Experiment, bootstrap, experiment, importance, review
from ._decisions import decide, estimate_priors, select_rows
from ._estimators import MixtureClassifier, MixtureClustering, SemiSupervisedMixture, load
from ._inference import infer_parameters, plot_profile
from ._mixture import Mixture
from ._model import Model
from ._native import version as __version__
from ._tables import ColumnWarning

__all__ = [
    "Bootstrap",
    "ColumnWarning",
    "Experiment",
    "Mixture",
    "MixtureClassifier",
    "MixtureClustering",
    "Model",
    "SemiSupervisedMixture",
    "__version__",
    "bootstrap",
    "decide",
    "estimate_priors",
    "experiment",
    "importance",
    "infer_parameters",
    "load",
    "plot_profile",
    "review",
    "select_rows",
]
