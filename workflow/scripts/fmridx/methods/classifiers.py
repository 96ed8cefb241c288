"""The table of classifiers."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Classifier:
    title: str
    code: str  # a subclass of `predictions.learners.Learner`
    sentence: str  # for the methods text; braces take the analysis's settings
    seconds: Callable[[int, int], float]  # the rough time of one fit, from the numbers of subjects and columns
    selects: bool = False  # it chooses among the features, and so gets a leakage audit
    takes_volumes: bool = False  # as against features in columns
    diagnoses: bool = True  # it can predict a diagnosis
    numbers: bool = False  # it can predict a numeric target
    batched: bool = False  # it solves many labellings at once, and so can afford many shuffles
    erratic: bool = False  # the seed of its inner folds sways its scores, so even fixed outer folds are repeated


CLASSIFIERS = {
    "forward_svm": Classifier(
        "forward-selected SVM",
        "predictions.learners.forward_svm:ForwardSelection",
        "For the RBF support vector machine, features passing a t-test (p < {forward_svm[alpha]}) were added "
        "greedily by {forward_svm[cv]}-fold accuracy.",
        lambda n, columns: n * n * columns / 8e8,
        selects=True,
        erratic=True,
    ),
    "volume_lda": Classifier(
        "LDA on chosen volumes",
        "predictions.learners.volume_lda:VolumeSelection",
        "For diagonal linear discriminant analysis, volumes and their number were chosen by leave-one-out accuracy.",
        lambda n, columns: n * columns / 5e8,
        selects=True,
        takes_volumes=True,
    ),
    "logistic": Classifier(
        "logistic regression",
        "predictions.learners.logistic:Logistic",
        "Ridge logistic regression weighed each site's groups alike, and was tuned by five inner folds.",
        lambda n, columns: n * n * columns / 1e10,
        batched=True,
    ),
    "ridge": Classifier(
        "ridge regression",
        "predictions.learners.ridge:Ridge",
        "Ridge regression learnt each value's distance from its site's training mean, "
        "and was tuned by five inner folds.",
        lambda n, columns: n * n * columns / 1e10,
        diagnoses=False,
        numbers=True,
        batched=True,
    ),
    "own": Classifier(
        "own estimator",
        "predictions.learners.own:Own",
        "The estimator was {own[import]}, with the parameters {own[params]} "
        "and the grid {own[grid]} for five inner folds.",
        lambda n, columns: n * columns / 5e5,
        numbers=True,
    ),
}
