"""What one analysis classifies: subjects, and their features in the same order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.sets import Regional, feature_set
from fmridx.features.store import load_by_subject, load_series
from fmridx.stats.covariates import encode
from fmridx.stats.scaling import impute, standardise
from fmridx.study.analyses import CAUSAL_FEATURES, REGION_FEATURES, Analysis


@dataclass
class Dataset:
    subjects: pd.DataFrame
    features: dict[str, np.ndarray] = field(default_factory=dict)  # (subject, column) for each set
    columns: list[tuple[str, str, str]] = field(default_factory=list)  # feature, source and target of each
    nuisance: np.ndarray | None = None  # (subject, column) to adjust for
    volumes: list[Path] = field(default_factory=list)  # each subject's (volume, voxel) file
    reference: np.ndarray | None = None  # the modes to align those to


def load_dataset(
    analysis: Analysis, parts: Sequence[Sequence[str]], files: dict[str, Any], settings: dict[str, Any]
) -> Dataset:
    """`parts` and `files` are as the study's layout gives them."""
    tables = []
    for table, (_, part, partition) in zip(files["subjects"], parts, strict=True):
        subjects = read_subjects(table)
        subjects = subjects if part == "all" else subjects[subjects["partition"] == part]
        tables.append(subjects.assign(partition=partition))
    data = Dataset(pd.concat(tables, ignore_index=True))

    regional = Regional(load_series(*files.get("series", [])).series, load_by_subject(*files.get("causal", [])))
    for name in analysis["features"]:
        if name in REGION_FEATURES:
            regions = read_regions(files["regions"])["name"].tolist()
            data.features[name], columns = feature_set(name, regional)
            data.columns += [(feature, regions[source], regions[target]) for feature, source, target in columns]
            if settings.get("refit") and name in CAUSAL_FEATURES:
                data.features[name] = _standardised_apart(data.features[name], len(tables[0]))
        elif name == "covariates":
            encoded = encode(data.subjects, settings["covariates"])
            data.features[name] = encoded.to_numpy()
            data.columns += [(name, column, "") for column in encoded]
        else:
            data.volumes = _volume_files(files["volumes"], data.subjects["scan"])
    if analysis["adjust"]:
        data.nuisance = encode(data.subjects, analysis["adjust"]).to_numpy()
    if "reference" in files:
        data.reference = np.load(files["reference"], mmap_mode="r")
    return data


def _standardised_apart(X: np.ndarray, training: int) -> np.ndarray:
    """Two separate fits differ by far more than their subjects do, so each is put on its own scale."""
    return np.vstack([standardise(impute(part)) for part in np.split(X, [training])])


def _volume_files(paths: Sequence[str], scans: pd.Series) -> list[Path]:
    """`paths` are files named after their scans, or folders of such."""
    files = [file for path in map(Path, paths) for file in (path.glob("*.npy") if path.is_dir() else [path])]
    by_scan = {file.stem: file for file in files}
    return [by_scan[scan] for scan in scans]
