"""Decisions and selected rows agree with the command's."""

import io

import numpy as np
import pandas as pd
import pytest

import semimix


def test_decisions_match_the_command(iris, run_command):
    X, y = iris
    model = semimix.MixtureClassifier().fit(X, y)
    model.save("model.json")
    X.to_csv("x.csv", index=False)

    def predict(*options):
        return pd.read_csv(io.StringIO(run_command("predict", "model.json", "x.csv", *options)))

    expected = predict("--coverage", 0.99, "--max-error", 0.01, "--explain", 2).fillna("")
    actual = semimix.decide(model, X, coverage=0.99, max_error=0.01, explain=2)
    assert actual["class"].fillna("").tolist() == expected["class"].tolist()
    for name in "set", "explanation":
        assert actual[name].map("|".join).tolist() == expected[name].tolist()

    labels = model.classes_[::-1]
    costs = pd.DataFrame([[0, 50, 50], [1, 0, 1], [1, 1, 0]], labels, labels)
    costs.to_csv("costs.csv")
    expected = predict("--costs", "costs.csv", "--priors", "estimate")
    actual = semimix.decide(model, X, costs=costs, priors=semimix.estimate_priors(model, X))
    assert actual["class"].tolist() == expected["class"].tolist() != model.predict(X).tolist()
    np.testing.assert_allclose(actual["probability"], expected["probability"])
    with pytest.raises(ValueError, match="fitted `priors`"):
        semimix.decide(model, X, coverage=0.9, priors="equal")


def test_selected_rows_match_the_command(mixed_frame, run_command):
    X = mixed_frame[0][["size", "visits", "town"]]
    X.to_csv("x.csv", index=False)
    expected = pd.read_csv(io.StringIO(run_command("select", "x.csv", "-n", 6)))["row"] - 1
    assert semimix.select_rows(X, 6).tolist() == expected.tolist()
