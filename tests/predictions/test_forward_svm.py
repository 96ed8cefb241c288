import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from fmridx import ForwardSVM
from fmridx.predictions.svm.screen import accuracy_bounds
from tests.cohorts import noise_dataset
from tests.predictions import literal_svm


def arrays(*args, **kwargs):
    data = noise_dataset(*args, **kwargs)
    return data.features["correlation"], data.subjects["label"].to_numpy(int)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("patients", "controls", "shift"), [(30, 33, 0.7), (12, 45, 0.9), (10, 10, 0), (90, 120, 0.4)])
def test_selects_what_a_literal_loop_selects(seed, patients, controls, shift):
    X, y = arrays(seed, patients, controls, columns=200, shift=shift)
    model = ForwardSVM().fit(X, y)
    chosen, accuracy = literal_svm.select(X, y)
    assert model.selected_.tolist() == chosen
    assert model.selection_accuracy_ == pytest.approx(accuracy)


@pytest.mark.parametrize(("tol", "margin"), [(0.05, 0.08), (1e-3, 5e-3)])
def test_bounds_contain_libsvm_accuracy(tol, margin):
    X, y = arrays(0, 50, 70, columns=30, shift=0.6)
    held = np.array([np.isin(np.arange(len(y)), test) for _, test in StratifiedKFold().split(X, y)])
    base = np.exp(-((X[:, :1] - X[:, 0]) ** 2) / 2).astype(np.float32)
    others, signs = np.ascontiguousarray(X[:, 1:].T, np.float32), (2 * y - 1).astype(np.float32)
    bounds = accuracy_bounds(base, others, 0.5, signs, held, tol, margin)
    for (candidate, fold), least in np.ndenumerate(bounds[..., 0]):
        pair, test = X[:, [0, candidate + 1]], held[fold]
        accuracy = SVC(gamma=0.5).fit(pair[~test], y[~test]).score(pair[test], y[test])
        assert least - 1e-9 <= accuracy <= bounds[candidate, fold, 1] + 1e-9
    assert np.median(bounds[..., 1] - bounds[..., 0]) < 0.1


def test_is_a_scikit_learn_classifier():
    check_estimator(ForwardSVM(alpha=0.5), on_skip=None)


def test_without_a_passing_feature_every_score_is_zero():
    X, y = arrays(0, 8, 20)
    X[:, 0] = 3
    model = ForwardSVM(alpha=1e-12).fit(X, np.where(y, "ill", "well"))
    assert not len(model.selected_)
    assert not model.decision_function(X).any()
    assert set(model.predict(X)) == {"ill"}


def test_the_smaller_group_is_not_ignored():
    model = ForwardSVM().fit(*arrays(0, 35, 105, shift=1.0))
    X, y = arrays(1, 500, 500, shift=1.0)
    assert model.predict(X)[y == 1].mean() > 0.6
    assert model.predict(X)[y == 0].mean() < 0.4
