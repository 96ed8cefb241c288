import resource
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import orthogonal_procrustes
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from threadpoolctl import threadpool_limits

from fmridx.errors import InputError
from fmridx.features.lle.embedding import lle_modes, reference_modes
from fmridx.predictions.volumes import search as volume_search
from fmridx.predictions.volumes import stack as volume_stack
from fmridx.predictions.volumes.estimator import VolumeLDA
from fmridx.predictions.volumes.search import dimension_grid, search_volumes
from fmridx.predictions.volumes.stack import VolumeStack
from tests.lle import oracles
from tests.lle.scans import real_crop


def cohort(controls, patients, voxels, volumes, effect=0.0, seed=0):
    """(subject, volume, voxel) noise, with an effect in every other volume of the patients."""
    groups = np.repeat([0, 1], [controls, patients])
    modes = np.random.default_rng(seed).normal(size=(len(groups), volumes, voxels)).astype(np.float32)
    modes[groups == 1, 1::2] += effect
    return modes, groups


def leave_one_out_roles(groups):
    return np.where(np.eye(len(groups)), -1, groups).astype(np.int8)


def assert_same(choices, others):
    for choice, other in zip(choices, others, strict=True):
        assert choice[:3] == other[:3]
        np.testing.assert_array_equal(choice.scores, other.scores)


@pytest.mark.parametrize("correction", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_estimator_equals_the_refitting_oracle(seed, correction):
    modes, groups = cohort(9, 7, 300, 6, 0.2, seed)
    Z, new = modes.transpose(0, 2, 1), cohort(2, 2, 300, 6, seed=9)[0].transpose(0, 2, 1)
    Z[:, 0], Z[:, 1], Z[:, 2] = 0, 0.1, groups[:, None]  # no variance within the groups
    Z[1:, 3] = 7.3  # none once the first subject is left out
    model = VolumeLDA(correction).fit(Z, groups)
    selected, accuracy = oracles.select_forward(Z, groups, correction)
    assert (model.selected_.tolist(), model.selection_accuracy_) == (selected, accuracy)
    expected = oracles.lda_scores(Z[:, :, selected], groups, new[:, :, selected], correction)
    np.testing.assert_allclose(model.decision_function(new), expected, rtol=1e-9)


@pytest.mark.parametrize("alignment", ["procrustes", "sign", "none"])
def test_search_equals_the_refitting_oracle(alignment):
    modes, groups = cohort(7, 6, 40, 5, 0.3)
    reference = np.random.default_rng(1).normal(size=(7, 40)).astype(np.float32)

    def aligned(subject, d):
        if alignment == "procrustes":
            return subject[:d].T @ orthogonal_procrustes(subject[:d].T, reference[:d].T)[0]
        return subject[:d].T * (np.sign(np.sum(subject * reference[:5], axis=1)[:d]) if alignment == "sign" else 1)

    stack, roles = VolumeStack(modes, reference, alignment), leave_one_out_roles(groups)[::2]
    for role, choice in zip(roles, search_volumes(stack, roles, [1, 3, 5], True), strict=True):
        train, y = role >= 0, role[role >= 0]
        Z = {d: np.array([aligned(subject, d) for subject in modes]) for d in (1, 3, 5)}
        options = [(d, *oracles.select_forward(Z[d][train], y, True)) for d in Z]
        assert choice[:3] == max(options, key=lambda option: option[2])
        chosen = Z[choice.d][:, :, choice.selected]
        expected = np.empty(len(role))
        expected[train] = oracles.leave_one_out_scores(chosen[train], y, True)
        expected[~train] = oracles.lda_scores(chosen[train], y, chosen[~train], True)
        np.testing.assert_allclose(choice.scores, expected, atol=1e-3)
        np.testing.assert_allclose(stack.volumes(*choice[:2]), chosen.transpose(0, 2, 1), atol=1e-4)


def test_estimator_in_scikit_learn_folds_equals_the_batched_search():
    modes, groups = cohort(6, 6, 50, 4, 0.4)
    labels = np.array(["control", "patient"])[groups]
    predicted = cross_val_predict(VolumeLDA(), modes.transpose(0, 2, 1), labels, cv=LeaveOneOut())
    choices = search_volumes(VolumeStack(modes), leave_one_out_roles(groups), [4], True)
    assert (predicted == "patient").tolist() == [choice.scores[i] > 0 for i, choice in enumerate(choices)]


def test_a_held_out_subject_moves_no_other_score():
    modes, groups = cohort(8, 8, 300, 6, 0.1)
    roles, reference = np.r_[-1, -1, groups[2:]][None], modes[5] + modes[12]
    (before,), (after,) = (
        search_volumes(VolumeStack([first, *modes[1:]], reference, "procrustes"), roles, [1, 3, 6], True)
        for first in (modes[0], 1e6 * modes[0, :2] ** 2)
    )
    assert before[:3] == after[:3] and before.scores[0] != after.scores[0]
    np.testing.assert_array_equal(before.scores[1:], after.scores[1:])


def test_a_short_run_limits_only_the_tasks_that_train_on_it():
    modes, groups = cohort(8, 8, 100, 4)
    modes[groups == 1, 3] += 3
    stack = VolumeStack([modes[0, :2], *modes[1:]])
    held_out, trained = search_volumes(stack, leave_one_out_roles(groups)[:2], [2, 4], True)
    assert (held_out.d, held_out.selected, held_out.scores[0], trained.d) == (4, [3], 0, 2)
    assert np.isnan(stack.volumes(4, [3, 0])).all(axis=2).sum(axis=0).tolist() == [1, 0]


def test_threads_blocks_and_batches_change_no_bit(monkeypatch):
    modes, groups = cohort(6, 5, 2500, 5, 0.05)

    def search(threads):
        with threadpool_limits(threads):
            stack = VolumeStack(modes, modes[0], "sign")
            return search_volumes(stack, leave_one_out_roles(groups), [2, 5], True)

    expected = search(1)
    assert_same(search(2), expected)
    monkeypatch.setattr(volume_stack, "BLOCK_BYTES", 1)
    monkeypatch.setattr(volume_search, "TABLE_BYTES", 1500)
    assert_same(search(1), expected)


def test_paths_need_no_open_file_a_subject(tmp_path):
    modes, groups = cohort(150, 150, 10, 2, 0.5)
    paths = [tmp_path / f"{subject}.npy" for subject in range(len(modes))]
    for path, subject in zip(paths, modes, strict=True):
        np.save(path, subject)
    expected = search_volumes(VolumeStack(modes), groups[None], [2], True)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        assert_same(search_volumes(VolumeStack(paths), groups[None], [2], True), expected)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_memory_map_is_not_copied(tmp_path):
    Z, groups = np.lib.format.open_memmap(tmp_path / "z.npy", "w+", np.float32, (8, 50_000, 20)), [0, 1] * 4
    VolumeLDA().fit(Z[:, :9], groups)  # compiles
    tracemalloc.start()
    VolumeLDA().fit(Z, groups).predict(Z)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Z.nbytes / 3


@pytest.mark.parametrize("sizes", [(15, 15), (13, 7)])
def test_null_cohorts_score_at_chance(sizes):
    recalls = []
    for seed in range(50):
        modes, groups = cohort(*sizes, 1000, 8, seed=seed)
        choices = search_volumes(VolumeStack(modes), leave_one_out_roles(groups), dimension_grid(8, 4), True)
        predicted = np.array([choice.scores[i] > 0 for i, choice in enumerate(choices)])
        recalls.append([np.mean(predicted[groups == group] == group) for group in (0, 1)])
    specificity, sensitivity = np.mean(recalls, axis=0)
    print(f"specificity {specificity:.3f}, sensitivity {sensitivity:.3f}")
    assert (specificity + sensitivity) / 2 == pytest.approx(0.5, abs=0.08)
    assert 0.25 < sensitivity < 0.75 and 0.25 < specificity < 0.75


def test_a_change_planted_in_the_real_scan_is_classified_and_located(real_data):
    """Each subject is a random draw of the run's time points, with noise; patients share a local signal."""
    waveforms, mask = real_crop(real_data, np.s_[30:42, 30:42, 14:24])
    distance = np.abs(np.argwhere(mask) - [4, 7, 5]).max(axis=1)
    rng, groups, reference = np.random.default_rng(0), np.arange(80) % 2, reference_modes(mask, 1, 30)
    spread, modes = np.median(waveforms.std(axis=0)), []
    for patient in groups:
        scan = rng.permutation(waveforms)[:60] + rng.normal(0, spread / 2, (60, mask.sum()))
        scan += patient * rng.normal(0, spread, (60, 1)) * (distance <= 1)
        modes.append(lle_modes(scan, mask, reference, 30, 1, 1e-3))

    stack, training = VolumeStack(modes, reference, "procrustes"), np.arange(80) < 40
    (choice,) = search_volumes(stack, np.where(training, groups, -1)[None], dimension_grid(30, 5), True)
    accuracy = np.mean((choice.scores > 0)[~training] == groups[~training])
    volumes = stack.volumes(choice.d, choice.selected)
    t = np.abs(stats.ttest_ind(volumes[groups == 1], volumes[groups == 0]).statistic).max(axis=0)
    near = np.mean(distance[np.argsort(t)[-20:]] <= 2)
    print(f"holdout accuracy {accuracy:.3f}; {near:.0%} of the top voxels at the change")
    assert accuracy >= 0.8 and distance[t.argmax()] <= 2 and near >= 0.8


def test_dimension_grid():
    assert dimension_grid(100, 5) == [1, 3, 10, 32, 100]
    assert (dimension_grid(3, 10), dimension_grid(7, 1), dimension_grid(1, 4)) == ([1, 2, 3], [7], [1])


@pytest.mark.parametrize(
    ("Z", "y", "message"),
    [
        (np.ones((4, 3)), [0, 0, 1, 1], "subject, voxel, volume"),
        (np.ones((4, 3, 2)), [0, 0, 1], "each of the 4"),
        (np.ones((4, 3, 2)), [0, 1, 2, 2], "3 classes"),
        (np.ones((4, 3, 2)), [0, 0, 0, 1], "two training subjects"),
        (np.full((4, 3, 2), np.nan), [0, 0, 1, 1], "NaN"),
        (np.where(np.arange(24).reshape(4, 3, 2), 1, np.inf), [0, 0, 1, 1], "infinity"),
    ],
)
def test_bad_input_is_explained(Z, y, message):
    with pytest.raises(InputError, match=message):
        VolumeLDA().fit(Z, y)
