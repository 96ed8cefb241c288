"""Welch's t-test, extended to covariates and families.

The effect is the label's coefficient in X ~ label + nuisance. Its variance is the sandwich estimate with one term
a family, each scaled to be unbiased (HC2), and its degrees of freedom are Satterthwaite's from the two groups'
shares of that variance. With no nuisance and no relatives, this is exactly Welch's test.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.sparse import csr_array

from fmridx.stats.scaling import impute, standardise

_NOTHING = 1e-8  # a residual below this, from values of about 1, is rounding error


class Design:
    """Who is a patient (0 or 1), who is related (family numbers from 0), and the (subject, column) nuisance."""

    def __init__(self, labels: np.ndarray, families: np.ndarray, nuisance: np.ndarray) -> None:
        self.labels, self.families = np.asarray(labels, float), families
        self.basis = orth(np.column_stack([np.ones(len(labels)), standardise(impute(nuisance))]), rcond=1e-10)
        self.members = csr_array((np.ones(len(labels)), (np.arange(len(labels)), families)))  # (subject, family)
        # Every ordered pair of relatives, and each subject with itself.
        self.first, self.second = (self.members @ self.members.T).nonzero()

    def unexplained(self, values: np.ndarray) -> np.ndarray:
        """What the nuisance leaves of (..., subject) values."""
        left = values - values @ self.basis @ self.basis.T
        return left * (np.abs(left) > _NOTHING)

    def residuals(self, X: np.ndarray) -> np.ndarray:
        """What the nuisance leaves of standardised (subject, column) values, or 0 where a value is missing.

        Each column is fitted on the subjects who have it: a filled-in mean would stand out at its site.
        """
        missing, X = np.isnan(X), standardise(impute(np.asarray(X, float)))
        residuals = self.unexplained(X.T).T
        by_pattern: dict[bytes, list[int]] = {}
        for column in np.flatnonzero(missing.any(axis=0)).tolist():
            by_pattern.setdefault(missing[:, column].tobytes(), []).append(column)
        for columns in by_pattern.values():
            present = ~missing[:, columns[:1]]
            basis, values = self.basis * present, X[:, columns] * present
            left = values - basis @ (np.linalg.pinv(basis.T @ basis, 1e-10, hermitian=True) @ (basis.T @ values))
            residuals[:, columns] = left * (np.abs(left) > _NOTHING)
        return residuals


class _Group(NamedTuple):
    """One group's share of the variance, for an effect b, is `products` - 2 b `crossed` + b² `squared`."""

    products: np.ndarray  # (labelling, pair) weights on the products of relatives' residuals
    crossed: np.ndarray  # (labelling, subject) weights on the residuals
    squared: np.ndarray  # (labelling, 1)
    freedom: np.ndarray  # (labelling, 1)


class Welch:
    """The test, for each of the (labelling, subject) orders in `rows` in which the labels are dealt out.

    What moves is the part of the label that the nuisance leaves, so the nuisance keeps its link with the values.
    """

    def __init__(self, design: Design, rows: np.ndarray, dtype: type = float) -> None:
        self.design, first, second = design, design.first, design.second
        regressor = design.unexplained(design.unexplained(design.labels)[rows])
        regressor /= np.maximum(np.linalg.norm(regressor, axis=1, keepdims=True), _NOTHING)
        to_first = csr_array((np.ones(len(first)), (np.arange(len(first)), first)))
        products = regressor[:, first] * regressor[:, second]
        weight = regressor**2 @ design.members
        hat = np.vecdot(design.basis[first], design.basis[second]) + products
        # The share of each family's variance that is still in its residuals after the fit.
        kept = 1 - (products * hat) @ to_first @ design.members / np.maximum(weight, _NOTHING**2)
        estimable = (kept > _NOTHING).all(axis=1, keepdims=True)  # else one family alone makes the effect
        kept = np.maximum(kept, _NOTHING)
        patients = (design.labels[rows] - 0.5) @ design.members >= 0

        self.regressor, self.groups = (regressor * estimable).astype(dtype), []
        for inside in (patients, ~patients):
            scaled = products * (inside / kept)[:, design.families[first]]
            own = weight * inside
            freedom = own.sum(axis=1) ** 2 / np.maximum(np.sum(own**2 / kept, axis=1), _NOTHING**4)
            parts = (
                scaled,
                (scaled * regressor[:, second]) @ to_first,
                np.vecdot(scaled, products)[:, None],
                np.maximum(freedom, 1)[:, None],
            )
            self.groups.append(_Group(*(part.astype(dtype) for part in parts)))

    def __call__(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (labelling, column) t and degrees of freedom, from `Design.residuals`. What cannot vary has t = 0."""
        residuals = residuals.astype(self.regressor.dtype)
        effect, products = self.regressor @ residuals, residuals[self.design.first] * residuals[self.design.second]
        variance = error = np.zeros(1, effect.dtype)
        for group in self.groups:
            share = group.products @ products + effect * (effect * group.squared - 2 * group.crossed @ residuals)
            share = np.maximum(share, _NOTHING**2, out=share)
            variance, error = variance + share, error + share**2 / group.freedom
        return effect / np.sqrt(variance), variance**2 / error


def z_score(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The normal deviate with the same p as t, by Hill's (1970) series, which is far quicker than the exact tail."""
    shifted = freedom - 0.5
    squared = shifted * np.log1p(t * t / freedom)
    return np.copysign(np.sqrt(squared) * (1 + (squared + 3) / (48 * shifted * shifted)), t)
