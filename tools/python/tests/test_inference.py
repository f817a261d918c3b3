"""Standard errors, against their closed forms."""

import numpy as np
import pandas as pd
import pytest

import semimix

ANSWERS = pd.DataFrame({"a": ["no"] * 80 + ["yes"] * 20, "b": ["no", "yes"] * 50})


def test_one_class_has_binomial_standard_errors():
    estimator = semimix.MixtureClustering(1, plain=True).fit(ANSWERS)
    estimates = semimix.infer_parameters(estimator, ANSWERS).query("kind == 'probability'")
    np.testing.assert_allclose(estimates["standard_error"], [0.04, 0.04, 0.05, 0.05], rtol=1e-4)


def test_a_profile_shows_each_level():
    pytest.importorskip("matplotlib")
    ax = semimix.plot_profile(semimix.MixtureClustering(1, plain=True).fit(ANSWERS))
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0.8, 0.2, 0.5, 0.5])
    assert ax.get_xticklabels()[1].get_text() == "a: yes"
