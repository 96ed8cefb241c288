"""What one analysis learns from: subjects, and their features in the same order."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fmridx.cohort.tables import read_subjects
from fmridx.errors import InputError
from fmridx.features.sets import Regional, feature_set
from fmridx.features.store import load_by_subject, load_series
from fmridx.files import PathLike
from fmridx.methods.analysis import Analysis, Part, Recipe
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.series import SeriesSet
from fmridx.sources.reading.cells import find_heading
from fmridx.sources.reading.feature_table import read_feature_table
from fmridx.stats.covariates import encode
from fmridx.stats.scaling import impute, standardise
from fmridx.stats.sites import cosine

TELLING = 10  # values, from which an exact match cannot be chance


@dataclass
class Dataset:
    subjects: pd.DataFrame
    features: dict[str, np.ndarray] = field(default_factory=dict)  # (subject, column) for each set
    columns: list[tuple[str, Any, Any]] = field(default_factory=list)  # feature, source and target of each
    volumes: list[Any] = field(default_factory=list)  # each subject's (volume, voxel) array, or its file
    reference: np.ndarray | None = None  # the modes to align those to
    condensed: Mapping[str, np.ndarray] = field(default_factory=dict)  # folds that are prepared already

    @property
    def matrix(self) -> np.ndarray:
        """All the feature sets side by side."""
        sets = list(self.features.values())
        return sets[0] if len(sets) == 1 else np.hstack(sets)

    def take(self, rows: np.ndarray) -> Self:
        """The subjects at these places, or under this boolean mask."""
        rows = np.arange(len(self.subjects))[rows]
        features = {name: X[rows] for name, X in self.features.items()}
        volumes = [self.volumes[row] for row in rows if self.volumes]
        return replace(self, subjects=self.subjects.iloc[rows], features=features, volumes=volumes, condensed={})

    @property
    def trainers(self) -> Self:
        return self.take((self.subjects["partition"] == "train").to_numpy())

    def able_to_train(self) -> Self:
        """Those without a label sit the analysis out, unless they are only to be scored."""
        kept = (self.subjects["label"].notna() | (self.subjects["partition"] == "holdout")).to_numpy()
        return self if kept.all() else self.take(kept)

    def unlabelled(self) -> Self:
        return replace(self, subjects=self.subjects.drop(columns=["label", "group"], errors="ignore"))


class Materials(NamedTuple):
    """What the features in columns are made from, in the subjects' order."""

    regional: Regional = Regional(SeriesSet([], []), {})
    tables: Mapping[str, pd.DataFrame] = {}  # the feature sets that come ready, by name


def load_dataset(recipe: Recipe, condensed: PathLike | None = None) -> Dataset:
    """`condensed` is the file of prepared folds that the same recipe's predictions left."""
    analysis, parts = recipe.analysis, recipe.parts
    roles = zip(parts, ("train", "holdout"), strict=False)
    subjects = pd.concat([part_subjects(part).assign(partition=role) for part, role in roles], ignore_index=True)
    scans = load_series(*(path for part in parts for path in part.series))
    causal = load_by_subject(*(path for part in parts for path in part.causal))
    maps = [name for name in analysis.features if FEATURE_SETS[name].made_from is Material.MAPS]
    tables = {name: pd.DataFrame(np.vstack([np.load(p.maps[n]) for p in parts])) for n, name in enumerate(maps)}
    if analysis.uses(Material.TABLE):
        tables["table"] = read_feature_table(analysis.settings["table"], subjects["subject"].tolist())
    data = make_dataset(analysis, with_target(subjects, analysis.target), Materials(Regional(scans, causal), tables))
    if analysis.uses(Material.VOLUMES):
        data.volumes = _volume_files([path for part in parts for path in part.volumes], subjects["scan"])
        data.reference = np.load(recipe.reference, mmap_mode="r") if recipe.reference else None
    return replace(data.able_to_train(), condensed=dict(np.load(condensed)) if condensed else {})


def make_dataset(analysis: Analysis, subjects: pd.DataFrame, materials: Materials) -> Dataset:
    """With the features in columns."""
    data = Dataset(subjects)
    for name in analysis.features:
        material = FEATURE_SETS[name].made_from
        if material in (Material.COVARIANCE, Material.CAUSAL):
            data.features[name], columns = feature_set(name, materials.regional)
            data.columns += columns
        elif material is not Material.VOLUMES:
            table = materials.tables[name] if name in materials.tables else encode(subjects, analysis.covariates)
            data.features[name] = table.to_numpy(float)
            if material is Material.TABLE:
                _refuse_copied_rows(data.features[name], subjects)
                _refuse_the_answer(table, subjects)
            data.columns += [(name, str(column), "") for column in table]
        if material is Material.CAUSAL and analysis.refits:
            data.features[name] = _standardised_apart(data.features[name], (subjects["partition"] == "train").sum())
    return data


def part_subjects(part: Part) -> pd.DataFrame:
    subjects = read_subjects(part.subjects)
    return subjects if part.partition == "all" else subjects[subjects["partition"] == part.partition]


def with_target(subjects: pd.DataFrame, target: str | None) -> pd.DataFrame:
    """The subjects with a numeric target as their `label`. Where the column is lacking, no one has a value."""
    if not target:
        return subjects
    column = find_heading(target, subjects)
    return with_values(subjects, pd.to_numeric(subjects[column], errors="coerce") if column else np.nan)


def with_values(subjects: pd.DataFrame, values: Any) -> pd.DataFrame:
    """A column that repeats the target, in any units, becomes constant: it would leak, and confound the target."""
    labelled = subjects.assign(label=values)
    known = labelled.dropna(subset="label").select_dtypes("number")
    if len(known) < TELLING or known["label"].nunique() < 2:
        return labelled
    known = (known - known.mean()).fillna(0)
    alike = np.abs(cosine(known.to_numpy().T, known["label"].to_numpy())) > 1 - 1e-6
    return labelled.assign(**dict.fromkeys(known.columns[alike].drop("label"), 0.0))


def _refuse_the_answer(table: pd.DataFrame, subjects: pd.DataFrame) -> None:
    """A column that is the label, or that codes the two groups in another way."""
    labels = subjects.reindex(columns=["label"])["label"].to_numpy(float)
    X, labels = table.to_numpy(float)[~np.isnan(labels)], labels[~np.isnan(labels), None]
    if len(labels) < TELLING:
        return
    same = (labels == X).all(axis=0)
    if len(np.unique(labels)) == 2:
        same |= ((X[0] == X) == (labels == labels[0])).all(axis=0) & (np.ptp(X[labels[:, 0] != labels[0]], axis=0) == 0)
    if same.any():
        raise InputError(f"The table's column {table.columns[same][0]!r} is what is predicted. Remove it.")


def _refuse_copied_rows(X: np.ndarray, subjects: pd.DataFrame) -> None:
    """Two people do not share many measurements exactly, and one person under two IDs would train on themselves."""
    first: dict[bytes, int] = {}
    for row, values in enumerate(X):
        other = first.setdefault(values.tobytes(), row)
        pair = subjects.iloc[[other, row]] if other != row and len(np.unique(values)) >= TELLING else None
        if pair is not None and pair["family"].nunique() > 1:
            raise InputError(f"Subjects {' and '.join(pair['subject'])} have the same features. List each person once.")


def _standardised_apart(X: np.ndarray, training: int) -> np.ndarray:
    """Two separate fits differ by far more than their subjects do, so each is put on its own scale."""
    return np.vstack([standardise(impute(part)) for part in np.split(X, [training]) if len(part)])


def _volume_files(paths: list[str], scans: pd.Series) -> list[Path]:
    files = [file for path in map(Path, paths) for file in (path.glob("*.npy") if path.is_dir() else [path])]
    by_scan = {file.stem: file for file in files}
    return [by_scan[scan] for scan in scans]
