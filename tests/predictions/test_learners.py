"""The linear learners and users' own estimators, against literal scikit-learn loops."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fmridx.predictions.dataset import Materials, make_dataset, with_target
from fmridx.predictions.dual_logistic import DualLogistic
from fmridx.predictions.held_out import predict
from fmridx.predictions.permutations import shuffled_scores
from fmridx.predictions.splits import splits
from fmridx.predictions.tangent import Tangent
from tests.cohorts import analysis_of, noise_dataset, regional, simulated_study


@pytest.mark.parametrize("columns", [3, 200])
def test_the_logistic_solver_matches_scikit_learn(columns):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(50, columns)) / columns**0.5, rng.integers(2, size=50), rng.integers(3, size=50)
    solver = DualLogistic(X @ X.T)
    found, _ = solver.fit(y, weights * np.array([[1.0], [100.0]]))
    for C, dual in zip((1, 100), solver.duals(found), strict=True):
        theirs = LogisticRegression(C=C, fit_intercept=False, tol=1e-10, max_iter=5000).fit(X, y, weights)
        assert X.T @ dual == pytest.approx(theirs.coef_[0], abs=5e-3)


@pytest.mark.parametrize("columns", [5, 120])
def test_ridge_matches_a_nested_loop(columns):
    data, analysis = noise_dataset(0, 26, 27, columns=columns), analysis_of("correlation", "ridge", target="y")
    X = data.features["correlation"]
    y = data.subjects["label"] = 20 + X[:, :4].sum(axis=1) + np.random.default_rng(1).normal(size=53)
    expected = np.empty(53)
    for split in splits(analysis, data.subjects, 0):
        rows = np.flatnonzero(split.train)[split.order(analysis.seed)]
        Z = StandardScaler().fit(X[rows]).transform(X) / np.sqrt(columns)
        alphas = [100, 10, 1, 0.1, 0.01]
        errors = [np.mean((cross_val_predict(Ridge(a), Z[rows], y[rows], cv=KFold(5)) - y[rows]) ** 2) for a in alphas]
        expected[split.test] = Ridge(alphas[np.argmin(errors)]).fit(Z[rows], y[rows]).predict(Z[split.test])
    assert predict(analysis, data).predictions["predicted"].to_numpy() == pytest.approx(expected)


def test_an_own_estimator_is_tuned_inside_the_training_folds():
    grid = {"gamma": [30, 0.03]}
    analysis = analysis_of("correlation", {"import": "sklearn.svm.SVC", "params": {"C": 2}, "grid": grid})
    data, expected = noise_dataset(0, 25, 25, columns=10, shift=1.5), np.empty(50)
    X, y = data.features["correlation"], data.subjects["label"].to_numpy()
    for split in splits(analysis, data.subjects, 0):
        search = GridSearchCV(SVC(C=2), grid, scoring="roc_auc").fit(X[split.train], y[split.train])
        expected[split.test] = search.decision_function(X[split.test])
    assert predict(analysis, data).predictions["score"].to_numpy() == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("classifier", ["logistic", "ridge"])
def test_condensed_folds_give_the_scores_of_whole_ones_without_mapping_again(classifier, monkeypatch):
    subjects, series = simulated_study(0, subjects=24, regions=14, length=60)
    target = "age" if classifier == "ridge" else None
    analysis = analysis_of("tangent covariates", classifier, adjust=["motion"], target=target)
    data = make_dataset(analysis, with_target(subjects, target), Materials(regional(series)))
    labellings = np.random.default_rng(0).permuted(np.tile(data.subjects["label"], (5, 1)), axis=1)
    whole, condensed = shuffled_scores(analysis, data, labellings), predict(analysis, data).condensed
    monkeypatch.delattr(Tangent, "fit")
    assert shuffled_scores(analysis, replace(data, condensed=condensed), labellings) == pytest.approx(whole, abs=0.01)
