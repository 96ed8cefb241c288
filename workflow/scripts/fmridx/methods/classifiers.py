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


CLASSIFIERS = {
    "forward_svm": Classifier(
        "forward-selected SVM",
        "predictions.learners.forward_svm:ForwardSelection",
        "For the RBF support vector machine, features passing a t-test (p < {forward_svm[alpha]}) were added "
        "greedily by {forward_svm[cv]}-fold accuracy.",
        lambda n, columns: n * n * columns / 8e8,
        selects=True,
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
        "Ridge logistic regression was tuned by five inner folds.",
        lambda n, columns: n * columns / 5e6,
    ),
}
