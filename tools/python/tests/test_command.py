"""The package agrees with the command."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semimix
from semimix import MixtureClassifier, MixtureClustering, SemiSupervisedMixture


def parse_csv(text):
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def test_version_matches(run_command):
    assert semimix.__version__ in run_command("--version").split()


@pytest.mark.parametrize(
    ("name", "estimator", "arguments"),
    [
        ("iris", MixtureClassifier(), "train"),
        (
            "penguins",
            MixtureClassifier(per_class=2, random_state=7),
            "train --per-class 2 --seed 7",
        ),
        ("wine-partial", SemiSupervisedMixture(), "semi"),
        (
            "wine-partial",
            SemiSupervisedMixture(plain=True, covariance_type="tied", unlabelled_weight=0.5),
            "semi --plain --covariance tied --unlabelled-weight 0.5",
        ),
        ("crabs", MixtureClustering(), "cluster"),
        (
            "iris",
            MixtureClustering(range(2, 5), covariance_type=["VEV", "diag"], criterion="icl"),
            "cluster -k 2:4 --covariance VEV,diag --criterion icl",
        ),
        (
            "iris",
            MixtureClustering(2, noise=True, n_init=2, tol=0, max_iter=9),
            "cluster -k 2 --noise --starts 2 --tol 0 --max-iter 9",
        ),
    ],
)
def test_model_matches(run_command, load_dataset, name, estimator, arguments):
    table = load_dataset(name)
    table.to_csv("table.csv", index=False)
    run_command(*arguments.split(), "table.csv", "--label", "class", "-o", "expected.json")
    estimator.fit(table.drop(columns="class"), table["class"]).save("actual.json")
    assert Path("actual.json").read_text() == Path("expected.json").read_text()


@pytest.mark.parametrize(
    ("estimator", "arguments"),
    [
        (MixtureClassifier(), "train"),
        (MixtureClustering(2), "cluster -k 2"),
        (MixtureClustering(2, categories=["colour", 4]), "cluster -k 2 --categories colour,town"),
    ],
)
def test_mixed_frame_model_matches(run_command, mixed_frame, estimator, arguments):
    X, y = mixed_frame
    weights = np.arange(len(y)) % 3 + 0.5
    X.assign(**{"class": y, "w": weights}).to_csv("table.csv", index=False)
    run_command(
        *arguments.split(), "table.csv", "--label", "class", "--weight", "w", "-o", "m.json"
    )
    with pytest.warns(semimix.ColumnWarning, match=r"name \(text\)"):
        estimator.fit(X, y, sample_weight=weights)
    assert estimator.model_.to_bytes() == Path("m.json").read_bytes()

    expected = parse_csv(run_command("predict", "m.json", "table.csv", "--probabilities"))
    for fitted, rows in (estimator, X), (semimix.load("m.json"), X.iloc[:, ::-1]):
        np.testing.assert_array_equal(fitted.predict_proba(rows), expected.filter(regex="^p_"))
        np.testing.assert_array_equal(fitted.score_samples(rows), expected["log_density"])


def test_sample_impute_and_review_match(run_command, load_dataset):
    table = load_dataset("wine-partial")
    table.iloc[::7, 2] = np.nan
    table.to_csv("table.csv", index=False)
    X, y = table.drop(columns="class"), table["class"]
    fitted = SemiSupervisedMixture().fit(X, y)
    fitted.save("m.json")

    rows, classes = fitted.sample(20, random_state=5)
    expected = parse_csv(run_command("sample", "m.json", "-n", 20, "--seed", 5))
    np.testing.assert_array_equal(rows, expected[X.columns])
    np.testing.assert_array_equal(classes, expected["class"])

    expected = parse_csv(run_command("impute", "m.json", "table.csv", "--label", "class"))
    pd.testing.assert_frame_equal(fitted.impute(X, y), expected[X.columns], check_exact=True)

    run_command("review", "m.json", "table.csv", "--label", "class", "-o", "review.csv")
    expected, actual = pd.read_csv("review.csv"), semimix.review(fitted, X, y)
    assert (actual.index + 2).tolist() == expected["line"].tolist()
    np.testing.assert_array_equal(actual[["predicted", "other"]], expected[["predicted", "other"]])


def test_experiment_matches(run_command, iris):
    X, y = iris
    X.assign(**{"class": y}).to_csv("table.csv", index=False)
    design = "--labels 3,9 --repeats 2 --methods textbook,semi"
    run_command("experiment", "table.csv", "--label", "class", *design.split(), "-o", "trials.csv")
    result = semimix.experiment(X, y, [3, 9], repeats=2, methods=["textbook", "semi"])
    np.testing.assert_allclose(result.trials["error"], pd.read_csv("trials.csv")["error"])
    assert "textbook" in repr(result)


@pytest.mark.parametrize(
    ("name", "estimator", "arguments"),
    [("penguins", MixtureClassifier(), "train"), ("wine-partial", SemiSupervisedMixture(), "semi")],
)
def test_summary_matches(run_command, load_dataset, name, estimator, arguments):
    table = load_dataset(name)
    table.to_csv("table.csv", index=False)
    expected = run_command(arguments, "table.csv", "--label", "class", "-o", "m.json")
    estimator.fit(table.drop(columns="class"), table["class"])
    assert estimator.summary() + "\n" == expected
    assert semimix.load("m.json").summary() + "\n" == run_command("show", "m.json")


def test_summary_uses_python_names(load_dataset):
    summary = MixtureClustering(3).fit(load_dataset("wine").drop(columns="class")).summary()
    assert "3 clusters" in summary
    assert "`model_.summary()`" in summary
    first_table = summary.split("\ncluster ")[1].splitlines()
    assert [line.split()[0] for line in first_table[1:4]] == ["0", "1", "2"]


def test_priors_and_outliers_match(run_command, iris):
    X, y = iris
    X.to_csv("table.csv", index=False)
    fitted = MixtureClassifier().fit(X, y)
    fitted.save("m.json")
    output = run_command("predict", "m.json", "table.csv", "--probabilities", "--priors", "1,1,50")
    expected = parse_csv(output)
    for priors in [1, 1, 50], {"virginica": 50, "setosa": 1, "versicolor": 1}:
        np.testing.assert_allclose(
            fitted.predict_proba(X, priors=priors), expected.filter(regex="^p_")
        )
        np.testing.assert_array_equal(fitted.predict(X, priors=priors), expected["class"])
    assert (fitted.predict(X) != expected["class"]).any()
    np.testing.assert_allclose(
        fitted.predict_proba(X, priors="equal"), fitted.predict_proba(X, priors=[2, 2, 2])
    )
    for priors in [1, 1], {"setosa": 1}, "flat":
        with pytest.raises(ValueError, match="`priors`"):
            fitted.predict(X, priors=priors)

    expected = parse_csv(run_command("predict", "m.json", "table.csv", "--outliers", 0.1))
    assert expected["outlier"].any()
    np.testing.assert_array_equal(fitted.find_outliers(X, 0.1), expected["outlier"])


def test_importance_and_bootstrap_match(run_command, iris):
    X, y = iris
    X.assign(**{"class": y}).to_csv("table.csv", index=False)
    fitted = MixtureClassifier().fit(X, y)
    fitted.save("m.json")
    output = run_command(
        "evaluate", "m.json", "table.csv", "--label=class", "--importance", "--json"
    )
    expected = pd.DataFrame(json.loads(output)["importance"])
    pd.testing.assert_frame_equal(semimix.importance(fitted, X, y), expected, check_dtype=False)

    output = run_command("cluster", "table.csv", "--ignore=class", "-k3", "--bootstrap=5", "--json")
    expected = pd.DataFrame(json.loads(output)["bootstrap"])
    clustering = MixtureClustering(3).fit(X)
    actual = semimix.bootstrap(clustering, X, 5)
    np.testing.assert_allclose(actual.clusters["stability"], expected["stability"])
    np.testing.assert_allclose(
        actual.clusters[["lower", "upper"]], list(expected["share_interval"])
    )
    intervals = [interval for row in expected["mean_intervals"] for interval in row.values()]
    np.testing.assert_allclose(actual.means[["lower", "upper"]], intervals)
    assert semimix.importance(clustering, X, np.arange(150) // 50 + 1)["adjusted_rand_index"][0] < 0
    with pytest.raises(ValueError, match="needs a model of clusters"):
        semimix.bootstrap(fitted, X)


def test_groups_and_missing_values_match(run_command, iris):
    X = pd.concat([iris[0][::3]] * 4) + np.random.default_rng(0).normal(0, 0.01, (200, 4))
    y, groups = np.tile(iris[1][::3], 4), [f"plant {i}" for i in X.index]
    X.iloc[::9, 1] = -99
    X.assign(**{"class": y, "plant": groups}).to_csv("table.csv", index=False)
    run_command("train", "table.csv", "--label=class", "--group=plant", "--missing=-99", "-om.json")
    fitted = MixtureClassifier(missing_values=-99).fit(X, y, groups=groups)
    assert fitted.model_.to_bytes() == Path("m.json").read_bytes()
