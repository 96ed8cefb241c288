"""Steps between the features and a classifier. Each is fitted on training rows, without labels, and maps any rows."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd

from fmridx.stats.covariates import encode
from fmridx.stats.scaling import Imputation, Scaling

FEWEST_TO_AVERAGE = 3  # subjects of a site or level; a mean of fewer is noise, and would give a subject away


class Step(Protocol):
    def transform(self, X: np.ndarray, subjects: pd.DataFrame) -> np.ndarray: ...


class Impute(Imputation):
    def transform(self, X: np.ndarray, subjects: pd.DataFrame) -> np.ndarray:
        return self(X)


@dataclass
class Adjust:
    """Takes away the linear effect of the named columns. A missing value or rare level counts as average."""

    names: list[str]
    encoded: list[str]  # those columns as numbers and indicators
    scaling: Scaling
    slopes: np.ndarray  # (encoded, feature)

    @classmethod
    def fit(cls, X: np.ndarray, subjects: pd.DataFrame, names: list[str]) -> Self:
        levels = encode(subjects, names).drop(columns=names, errors="ignore")
        common = ~levels.loc[:, levels.sum() < FEWEST_TO_AVERAGE].eq(1).any(axis=1).to_numpy()
        X, nuisance = X[common], encode(subjects[common], names)
        scaling = Scaling.fit(nuisance.fillna(nuisance.mean()).to_numpy())
        slopes = np.linalg.pinv(np.nan_to_num(scaling(nuisance.to_numpy())), rcond=1e-8) @ X
        return cls(names, list(nuisance), scaling, slopes)

    def transform(self, X: np.ndarray, subjects: pd.DataFrame) -> np.ndarray:
        nuisance = encode(subjects, self.names, self.encoded).to_numpy()
        return X - np.nan_to_num(self.scaling(nuisance)) @ self.slopes
