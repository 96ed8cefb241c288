"""ForwardSVM's selection as a literal scikit-learn loop."""

import numpy as np
from scipy.stats import ttest_ind
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC


def candidates(X, y, alpha=0.05):
    p = ttest_ind(X[y == 1], X[y == 0]).pvalue
    return [int(column) for column in np.argsort(p) if p[column] < alpha]


def select(X, y, cv=5):
    left, X, chosen, best = candidates(X, y), scale(X), [], 0
    while left:
        scores = [cross_val_score(SVC(gamma="auto"), X[:, [*chosen, c]], y, cv=cv).mean() for c in left]
        winner = np.argmax(np.round(scores, 9))
        if scores[winner] <= best + 1e-9:
            break
        best = scores[winner]
        chosen.append(left.pop(winner))
    return chosen, best
