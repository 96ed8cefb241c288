"""What one analysis learns from: subjects, and their features in the same order."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fmridx.cohort.tables import read_subjects
from fmridx.features.sets import Regional, feature_set
from fmridx.features.store import load_by_subject, load_series
from fmridx.methods.analysis import Analysis, Part, Recipe
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.stats.covariates import encode
from fmridx.stats.scaling import impute, standardise


@dataclass
class Dataset:
    subjects: pd.DataFrame
    features: dict[str, np.ndarray] = field(default_factory=dict)  # (subject, column) for each set
    columns: list[tuple[str, Any, Any]] = field(default_factory=list)  # feature, source and target of each
    volumes: list[Any] = field(default_factory=list)  # each subject's (volume, voxel) array, or its file
    reference: np.ndarray | None = None  # the modes to align those to

    @property
    def matrix(self) -> np.ndarray:
        """All the feature sets side by side."""
        return np.hstack(list(self.features.values()))

    def take(self, rows: np.ndarray) -> Self:
        """The subjects at these places, or under this boolean mask."""
        rows = np.arange(len(self.subjects))[rows]
        features = {name: X[rows] for name, X in self.features.items()}
        volumes = [self.volumes[row] for row in rows if self.volumes]
        return replace(self, subjects=self.subjects.iloc[rows], features=features, volumes=volumes)

    def unlabelled(self) -> Self:
        return replace(self, subjects=self.subjects.drop(columns=["label", "group"], errors="ignore"))


def load_dataset(recipe: Recipe) -> Dataset:
    analysis, parts = recipe.analysis, recipe.parts
    tables = [_subjects(part).assign(partition=role) for part, role in zip(parts, ("train", "holdout"), strict=False)]
    scans = load_series(*(path for part in parts for path in part.series))
    causal = load_by_subject(*(path for part in parts for path in part.causal))
    data = make_dataset(analysis, pd.concat(tables, ignore_index=True), Regional(scans, causal))
    if analysis.uses(Material.VOLUMES):
        data.volumes = _volume_files([path for part in parts for path in part.volumes], data.subjects["scan"])
        data.reference = np.load(recipe.reference, mmap_mode="r") if recipe.reference else None
    return data


def make_dataset(analysis: Analysis, subjects: pd.DataFrame, regional: Regional) -> Dataset:
    """With the features in columns."""
    data = Dataset(subjects)
    for name in analysis.features:
        material = FEATURE_SETS[name].made_from
        if material is Material.COVARIATES:
            encoded = encode(subjects, analysis.settings["covariates"])
            data.features[name] = encoded.to_numpy()
            data.columns += [(name, column, "") for column in encoded]
        elif material is not Material.VOLUMES:
            data.features[name], columns = feature_set(name, regional)
            data.columns += columns
        if material is Material.CAUSAL and analysis.refits:
            data.features[name] = _standardised_apart(data.features[name], (subjects["partition"] == "train").sum())
    return data


def _subjects(part: Part) -> pd.DataFrame:
    subjects = read_subjects(part.subjects)
    return subjects if part.partition == "all" else subjects[subjects["partition"] == part.partition]


def _standardised_apart(X: np.ndarray, training: int) -> np.ndarray:
    """Two separate fits differ by far more than their subjects do, so each is put on its own scale."""
    return np.vstack([standardise(impute(part)) for part in np.split(X, [training]) if len(part)])


def _volume_files(paths: list[str], scans: pd.Series) -> list[Path]:
    files = [file for path in map(Path, paths) for file in (path.glob("*.npy") if path.is_dir() else [path])]
    by_scan = {file.stem: file for file in files}
    return [by_scan[scan] for scan in scans]
