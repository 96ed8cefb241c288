import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import Lasso
from sklearn.svm import SVC

from fmridx import evaluate
from fmridx.errors import InputError
from tests.cohorts import simulated_study

QUICK = {"kfold": {"folds": 3, "repeats": 1}, "permutations": 19}
SUBJECTS, SERIES = simulated_study(0, subjects=24, regions=5, length=60, effect=2)
Y = SUBJECTS["label"].astype(int)


def test_frames_are_matched_by_column_name_and_users_text_stays_text_in_a_notebook():
    frames = [pd.DataFrame(one, columns=list("ABCDE")) for one in SERIES]
    frames[3] = frames[3][list("EDCBA")]
    result = evaluate(frames, Y, pd.DataFrame({"<b>": np.arange(24.0) % 5}), **QUICK)
    assert result.predictions["score"].equals(evaluate(SERIES, Y, **QUICK).predictions["score"])
    assert result.outcome == "separates" and set(result.pattern.iloc[0][["source", "target"]]) in (
        {"A", "B"},
        {"C", "D"},
    )
    assert "&lt;b&gt;" in result._repr_html_() and result.verdict in repr(result)


def test_an_unseeded_estimator_gives_one_answer_and_is_left_unfitted():
    forest, X = RandomForestClassifier(3), np.array([one.std(axis=0) for one in SERIES])
    first, second = (evaluate(X, Y, classifier=forest, **QUICK | {"permutations": 0}) for _ in range(2))
    assert first.predictions.equals(second.predictions) and not hasattr(forest, "classes_")
    with pytest.raises(InputError, match="cannot be frozen"):
        first.model.save("never.npz")


def test_a_regressor_predicts_a_number_and_those_without_one_sit_out():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = pd.Series(np.r_[np.nan, 30 + 2 * X[1:, 0]], name="age")
    result = evaluate(
        X, y, pd.DataFrame({"months": 12 * y}), adjust="months", classifier=Lasso(), grid={"alpha": [0.01, 9]}, **QUICK
    )
    assert (result.scores["n"], result.outcome) == (39, "separates") and result.scores["mae"] < 0.1
    assert result.predictions["predicted"].to_numpy() == pytest.approx(y[1:].to_numpy(), abs=0.2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y[:-1]}, "23 values, and there are 24 subjects"),
        ({"y": Y + 1}, "1 for patients and 0 for controls"),
        ({"y": ["a", "b"] * 12}, "one number a subject"),
        ({"y": [1] * 3 + [0] * 21}, "too few patients"),
        ({"y": Y[::-1], "subjects": SUBJECTS}, "different orders"),
        ({"subjects": SUBJECTS[:5]}, "5 rows"),
        ({"data": [*SERIES[:-1], SERIES[0][3:] * 2]}, "Series 0 and 23 are one scan"),
        ({"data": [*SERIES[:-1], SERIES[0][:, :4]]}, "Series 23 has 4 regions"),
        ({"data": SUBJECTS}, "'subject' is not numbers"),
        ({"data": np.random.default_rng(0).normal(size=(12, 20)).repeat(2, axis=0)}, "same features"),
        ({"classifier": {"import": "sklearn.svm.Nothing"}}, "cannot be made"),
        ({"classifier": SVC(), "grid": {"D": [1]}}, "cannot be made"),
        ({"classifier": SVC(kernel="lin")}, "cannot be made"),
        ({"classifier": KMeans()}, "no scikit-learn classifier"),
        ({"classifier": VotingClassifier([("a", SVC())])}, "gives no scores"),
        ({"classifier": "logisitc"}, "Did you mean `logistic`"),
        ({"permutation": 9}, "Did you mean `permutations`"),
        ({"protocol": "leave_site_out"}, "several sites"),
        ({"adjust": ["iq"]}, "no column `iq`"),
        ({"data": SUBJECTS[["age", "label"]]}, "'label' is what is predicted"),
        ({"data": [np.arctanh(0.9 * np.corrcoef(one.T)) for one in SERIES]}, "not of correlations"),
        ({"subjects": pd.DataFrame({"age": ["n/a", "old", *range(22)]})}, "'old' among the numbers"),
        ({"subjects": SUBJECTS.assign(Age=1)}, "two columns called 'age'"),
        ({"max_motion": 0.2}, "only in the workflow"),
        ({"features": "reho"}, "need the workflow"),
    ],
)
def test_bad_input_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"data": SERIES, "y": Y} | changes)
