"""Slow, literal versions of the LLE paper's equations."""

from itertools import product

import numpy as np
from scipy import sparse


def cube_neighbours(mask, radius):
    numbers = {point: i for i, point in enumerate(map(tuple, np.argwhere(mask).tolist()))}
    offsets = [offset for offset in product(range(-radius, radius + 1), repeat=3) if any(offset)]
    around = ([(x + a, y + b, z + c) for a, b, c in offsets] for x, y, z in numbers)
    return [np.array([numbers[point] for point in points if point in numbers], int) for points in around]


def local_weights(points, neighbours, regularization):
    """Each point's (K, s) weight vectors, with one `eigh` a point; None where it has no neighbour."""
    spectra = {}
    for i, near in enumerate(neighbours):
        if len(near):
            differences = points[near] - points[i]
            spectra[i] = np.linalg.eigh(differences @ differences.T)
    sums = {i: np.cumsum(values) for i, (values, _) in spectra.items()}
    ratios = {i: total[:-1] / (total[-1] - total[:-1]) for i, total in sums.items()}  # for s = 1 … K - 1
    rho = sorted(ratio[-1] if len(ratio) else 0 for ratio in ratios.values())
    eta = rho[int(np.ceil(len(rho) / 2)) - 1]

    for i in range(len(points)):
        if i not in spectra:
            yield None
            continue
        values, vectors = spectra.pop(i)
        if regularization:
            inverse = 1 / (values + regularization * values.sum())
        else:
            inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-10 * values.sum())
        w = vectors @ (inverse * vectors.sum(axis=0))
        w /= w.sum()
        s = max(1, np.count_nonzero(ratios[i] < eta))
        bottom = vectors[:, :s]
        alpha = np.linalg.norm(bottom.sum(axis=0)) / np.sqrt(s)
        h = alpha - bottom.sum(axis=0)
        h = h / np.linalg.norm(h) if np.linalg.norm(h) > 1e-12 else 0 * h
        yield (1 - alpha) * w[:, None] + bottom - 2 * np.outer(bottom @ h, h)


def alignment_matrix(points, neighbours, regularization, batch=2000):
    """Φ = Σ Ŵ Ŵᵀ, as a sparse matrix."""
    phi, terms = sparse.csr_array((len(points),) * 2), []
    for i, weights in enumerate(local_weights(points, neighbours, regularization)):
        if weights is not None:
            full = np.vstack([weights, -np.ones(weights.shape[1])])
            rows = np.append(neighbours[i], i).astype(np.int32)
            terms.append(((full @ full.T).ravel(), np.repeat(rows, len(rows)), np.tile(rows, len(rows))))
        if terms and (len(terms) == batch or i == len(points) - 1):
            values, rows, columns = map(np.concatenate, zip(*terms, strict=True))
            phi, terms = phi + sparse.csr_array((values, (rows, columns)), phi.shape), []
    return phi


def voxel_alignment_matrix(waveforms, mask, radius, regularization):
    centred = np.ascontiguousarray((waveforms - waveforms.mean(axis=0, dtype=float)).T)
    return alignment_matrix(centred, cube_neighbours(mask, radius), regularization)


def laplacian(mask, radius):
    adjacency = np.zeros((mask.sum(),) * 2)
    for i, near in enumerate(cube_neighbours(mask, radius)):
        adjacency[i, near] = 1
    return np.diag(adjacency.sum(axis=1)) - adjacency


def lda_scores(train, groups, test, correction):
    """Fit diagonal LDA on (subject, ...) arrays, and score the test subjects."""
    train, test = train.reshape(len(train), -1).astype(float), test.reshape(len(test), -1)
    means = np.array([train[groups == group].mean(axis=0) for group in (0, 1)])
    variance = ((train - means[groups]) ** 2).sum(axis=0) / (len(train) - 2)
    varies = variance > 1e-20
    control, patient = (
        ((test - means[group])[:, varies] ** 2 / variance[varies]).sum(axis=1)
        / (1 + correction / np.sum(groups == group))
        for group in (0, 1)
    )
    return (control - patient) / 2


def leave_one_out_scores(Z, groups, correction):
    others = ~np.eye(len(Z), dtype=bool)
    return np.concatenate([lda_scores(Z[rest], groups[rest], Z[~rest], correction) for rest in others])


def select_forward(Z, groups, correction):
    """The chosen volumes of Z (subject, voxel, volume) and their accuracy, with a refit in every fold."""
    selected, best = [], -1
    while candidates := [volume for volume in range(Z.shape[2]) if volume not in selected]:
        accuracies = [
            np.mean((leave_one_out_scores(Z[:, :, [*selected, volume]], groups, correction) > 0) == groups)
            for volume in candidates
        ]
        if max(accuracies) <= best:
            break
        selected, best = [*selected, candidates[np.argmax(accuracies)]], max(accuracies)
    return selected, best
