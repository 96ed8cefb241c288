"""Forward selection of volumes by leave-one-out diagonal LDA, for many training sets at once.

The discriminant is a sum over voxels, so each volume is scored once and a set of volumes scores their sum.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fmridx.errors import InputError
from fmridx.jit import kernel
from fmridx.predictions.volumes.stack import CHUNK, VolumeStack
from fmridx.threads import parallel, progress

HELD_OUT = -1  # the role of a subject that does not train
TABLE_BYTES = 2**28  # for the scores of one batch of tasks


class Choice(NamedTuple):
    """What one training set chose. A training subject's score is leave-one-out; higher means patient."""

    d: int
    selected: list[int]
    selection_accuracy: float
    scores: np.ndarray  # (subject,)


def dimension_grid(largest: int, count: int) -> list[int]:
    """Up to `count` whole numbers from 1 to `largest`, evenly spaced on a log scale."""
    return sorted({round(d) for d in np.geomspace(largest, 1, count).tolist()})


def search_volumes(
    stack: VolumeStack, roles: np.ndarray, dimensions: Sequence[int], correction: bool = True
) -> list[Choice]:
    """For each task, the d and the volumes with the best leave-one-out accuracy on its training subjects.

    `roles` is (task, subject): 0 for a training control, 1 for a training patient, -1 for anyone else.
    A task tries each d that all its training subjects have, and ties go to the smaller d.
    """
    if min((roles == group).sum(axis=1).min() for group in (0, 1)) < 2:
        raise InputError("Choosing volumes by leave-one-out needs two training subjects in each group.")
    limits = np.where(roles == HELD_OUT, stack.counts.max(), stack.counts).min(axis=1)
    if limits.min() < min(dimensions):
        raise InputError(f"A training subject has only {limits.min()} volumes. Try a d that is no larger.")
    tried = sorted({int(d) for d in dimensions if d <= limits.max()})
    batch = max(1, TABLE_BYTES // (8 * tried[-1] * roles.shape[1]))
    best: dict[int, Choice] = {}
    for first in range(0, len(roles), batch):
        tasks = roles[first : first + batch]
        for dims in [tried] if stack.nested else [[d] for d in tried]:
            scores = volume_scores(stack, tasks, dims[-1], correction)
            for task in range(first, first + len(tasks)):
                for d in (d for d in dims if d <= limits[task]):
                    choice = _select_forward(scores[:d, task - first], roles[task])
                    if task not in best or choice.selection_accuracy > best[task].selection_accuracy:
                        best[task] = choice
    return [best[task] for task in range(len(roles))]


def volume_scores(stack: VolumeStack, roles: np.ndarray, d: int, correction: bool) -> np.ndarray:
    """(volume, task, subject): each volume's term of the discriminant, fitted without that subject."""
    scores = np.zeros((d, *roles.shape))
    add = partial(_add_scores, np.ascontiguousarray(roles, np.int8), bool(correction))
    with parallel() as threaded, progress(None, f"Scoring {d} volumes", stack.voxels) as bar:
        for block in stack.blocks(d, threaded):
            list(threaded(add, block, scores))
            bar.update(min(block.shape[2], stack.voxels - bar.n))
    for subject, count in enumerate(stack.counts):
        scores[count:, :, subject] = 0
    if not np.isfinite(scores).all():
        raise InputError("The volumes hold NaN or infinity. Leave those voxels out of the mask.")
    return scores


def _select_forward(scores: np.ndarray, roles: np.ndarray) -> Choice:
    """Add the best of the volumes (volume, subject) while accuracy strictly rises; ties go to the first."""
    training = roles != HELD_OUT
    candidates, patient = scores[:, training], roles[training] == 1
    selected: list[int] = []
    total, best = np.zeros(len(roles)), -1
    while True:
        correct = ((total[training] + candidates > 0) == patient).sum(axis=1)
        correct[selected] = -1
        volume = int(correct.argmax())
        if correct[volume] <= best:
            return Choice(len(scores), selected, best / len(patient), total)
        selected.append(volume)
        total, best = total + scores[volume], int(correct[volume])


@kernel
def _add_scores(roles: np.ndarray, correction: bool, z: np.ndarray, scores: np.ndarray) -> None:
    """scores[task, subject] += Σ ((z - μ₀)² / c₀ - (z - μ₁)² / c₁) / 2σ² over z (subject, voxel).

    c is 1 + 1/n with the correction, and 1 without. Leaving a subject out of its group of n stretches its
    residual e to e n / (n - 1), and takes e² n / (n - 1) from the pooled sum of squares.
    A voxel whose sum of squares is then mere rounding adds nothing.
    """
    means, squares, floor = np.empty((2, CHUNK)), np.empty(CHUNK), np.empty(CHUNK)
    sizes = np.empty(2)
    for start in range(0, z.shape[1], CHUNK):
        for task in range(len(roles)):
            _moments(z, start, roles[task], sizes, means, squares)
            for v in range(CHUNK):
                floor[v] = 1e-10 * squares[v] + 1e-24 * (means[0, v] ** 2 + means[1, v] ** 2)
            for subject in range(len(z)):
                role, row = roles[task, subject], z[subject, start : start + CHUNK]
                own = max(role, 0)
                n_own, n_other = sizes[own] - (role != HELD_OUT), sizes[1 - own]
                stretch = sizes[own] / n_own
                removed = 0.0 if role == HELD_OUT else stretch
                own_weight = stretch**2 / (1 + correction / n_own)
                other_weight = 1 / (1 + correction / n_other)
                total = 0.0
                for v in range(CHUNK):
                    near, far = (row[v] - means[own, v]) ** 2, (row[v] - means[1 - own, v]) ** 2
                    rest = squares[v] - removed * near
                    term = (own_weight * near - other_weight * far) / rest
                    total += 0.0 if rest <= floor[v] else term
                scores[task, subject] += (1 - 2 * own) * total * (n_own + n_other - 2) / 2


@kernel
def _moments(
    z: np.ndarray, start: int, roles: np.ndarray, sizes: np.ndarray, means: np.ndarray, squares: np.ndarray
) -> None:
    """Fill in each group's size and means, and the pooled sum of squares, for the chunk at `start`."""
    sizes[0] = sizes[1] = 0
    for v in range(CHUNK):
        means[0, v] = means[1, v] = squares[v] = 0
    for subject in range(len(z)):
        group, row = roles[subject], z[subject, start : start + CHUNK]
        if group != HELD_OUT:
            sizes[group] += 1
            for v in range(CHUNK):
                means[group, v] += row[v]
    for group in range(2):
        for v in range(CHUNK):
            means[group, v] /= sizes[group]
    for subject in range(len(z)):
        group, row = roles[subject], z[subject, start : start + CHUNK]
        if group != HELD_OUT:
            for v in range(CHUNK):
                squares[v] += (row[v] - means[group, v]) ** 2
