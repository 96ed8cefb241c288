"""Shuffling that respects a study's design, for every permutation test."""

from collections import defaultdict

import numpy as np
import pandas as pd


def shuffled_rows(subjects: pd.DataFrame, count: int, seed: int) -> np.ndarray:
    """(count, subject) permutations within site. Families swap whole with others of their size and sites."""
    sites = pd.factorize(subjects["site"])[0]
    alike = defaultdict(list)
    for members in subjects.groupby("family").indices.values():
        members = members[np.argsort(sites[members], kind="stable")]
        alike[tuple(sites[members])].append(members)

    blocks = [np.array(families) for families in alike.values()]
    rng, rows = np.random.default_rng(seed), np.empty((count, len(subjects)), int)
    for row in rows:
        for block in blocks:
            within = np.argsort(sites[block] + rng.random(block.shape), axis=1)
            row[block] = rng.permutation(np.take_along_axis(block, within, axis=1))
    return rows


def shuffled_labels(subjects: pd.DataFrame, count: int, seed: int) -> np.ndarray:
    return subjects["label"].to_numpy(int)[shuffled_rows(subjects, count, seed)]
