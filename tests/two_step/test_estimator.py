import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from threadpoolctl import threadpool_limits

from fmridx.errors import InputError
from fmridx.features.two_step.estimator import TwoStep
from tests.two_step import networks

pytestmark = pytest.mark.filterwarnings("error")

PAPER = {"skeleton_penalty": 0.01, "fusion": 0.5, "fusion_over": "sum"}
TRUTH = networks.cyclic_network(10, np.random.default_rng(0))


def draw(lengths, seed=1, influences=TRUTH):
    return networks.instantaneous_series(influences, lengths, np.random.default_rng(seed))


def standardised(influences):
    scale = np.linalg.norm(np.linalg.inv(np.eye(len(influences)) - influences), axis=1)
    return influences * scale / scale[:, None]


def assert_sound(model):
    assert model.converged_
    assert np.abs(np.linalg.eigvals(model.influences_)).max() < 1
    assert not model.influences_[:, ~model.skeleton_].any()


@pytest.fixture(scope="module")
def series():
    return draw(range(150, 350, 10))


@pytest.fixture(scope="module")
def model(series):
    return TwoStep().fit(series)


@pytest.mark.parametrize("settings", [{}, PAPER, {"skeleton": "fas"}])
def test_recovers_a_cyclic_network(series, settings):
    model = TwoStep(**settings).fit(series)
    assert_sound(model)
    assert model.n_iter_ < 60
    assert np.array_equal(model.graph_, TRUTH != 0)
    np.testing.assert_allclose(model.influences_.mean(axis=0), standardised(TRUTH), atol=0.06)


def test_a_planted_group_difference_stands_out():
    weaker = TRUTH.copy()
    weaker[1, 0] -= 0.25
    influences = TwoStep().fit_transform(draw([200] * 15) + draw([200] * 15, 2, weaker))
    difference = influences[:15].mean(axis=0) - influences[15:].mean(axis=0)
    assert np.unravel_index(difference.argmax(), TRUTH.shape) == (1, 0)


def test_order_units_and_threads_change_nothing(series, model):
    rng = np.random.default_rng(0)
    subjects, regions, units = rng.permutation(20), rng.permutation(10), rng.uniform(0.01, 100, 10)
    with threadpool_limits(3):
        other = TwoStep().fit([(series[i] * units + 5)[:, regions] for i in subjects])
    assert np.array_equal(other.influences_, model.influences_[np.ix_(subjects, regions, regions)])
    assert np.array_equal(other.graph_, model.graph_[np.ix_(regions, regions)])


def test_spread_between_subjects_shrinks_with_n_only_under_the_papers_fusion():
    def ratio(settings):
        small, large = (TwoStep(**settings).fit(draw([200] * n)).influences_ for n in (40, 240))
        return large.std(axis=0)[TRUTH != 0].mean() / small.std(axis=0)[TRUTH != 0].mean()

    assert 0.85 < ratio({}) < 1.15
    assert ratio(PAPER) < 0.3


def test_transform_returns_a_fitted_subject_to_its_place(series, model):
    spread = model.influences_.std(axis=0).max()
    np.testing.assert_allclose(model.transform(series), model.influences_, atol=spread / 20)


def test_one_new_scan_never_moves_another(model):
    first, second, third = draw([100, 120, 140], seed=5)
    assert np.array_equal(model.transform([first, second])[0], model.transform([third, first])[1])


def test_state_survives_a_file(model, tmp_path):
    np.savez(tmp_path / "model.npz", **model.state())
    with np.load(tmp_path / "model.npz") as state:
        restored = clone(model).restore(state)
    new = draw([100], seed=5)
    assert (restored.converged_, restored.n_iter_) == (True, model.n_iter_)
    assert np.array_equal(restored.transform(new), model.transform(new))


def test_the_state_holds_nothing_per_subject():
    few, many = (TwoStep(skeleton_threshold=0.1).fit(draw([100] * n)).state() for n in (53, 212))
    assert not any(length % 53 == 0 for array in few.values() if array.size for length in array.shape[:1])
    assert sum(array.nbytes for array in many.values()) < 1.5 * sum(array.nbytes for array in few.values())


def frames(series, seed):
    """Each with its columns in another order."""
    rng = np.random.default_rng(seed)
    return [pd.DataFrame(one).add_prefix("r").iloc[:, rng.permutation(10)] for one in series]


def test_dataframes_are_matched_by_name(series, model):
    named = TwoStep().fit(frames(series, 0))
    order = [int(name[1:]) for name in named.regions_]
    assert order != sorted(order)
    assert np.array_equal(named.influences_, model.influences_[:, order][:, :, order])
    assert np.array_equal(named.group_influences(frames(series, 0)), named.group_)
    new = draw([100, 120], seed=5)
    expected = named.transform([one[:, order] for one in new])
    assert np.array_equal(TwoStep().restore(named.state()).transform(frames(new, 1)), expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda one: one.rename(columns={"r3": "x"}), "lacks the regions 'r3', and has the unknown columns 'x'"),
        (lambda one: one.drop(columns="r3"), "lacks the regions 'r3'"),
        (lambda one: one[[*one, "r3"]], "share a name"),
        (lambda one: one.assign(subject="a"), "not a table of numbers"),
    ],
)
def test_other_names_are_refused(series, spoil, message):
    named = frames(series[:3], 0)
    for method in (TwoStep().fit, TwoStep().fit(named).transform):
        with pytest.raises(InputError, match=f"Series 1 .*{message}"):
            method([named[0], spoil(named[1])])


def test_a_model_without_names_reads_dataframes_by_position_if_they_agree(series, model):
    assert np.array_equal(model.transform([pd.DataFrame(series[0])]), model.transform(series[:1]))
    with pytest.raises(InputError, match="Series 1 .*no names to match"):
        model.transform(frames(series[:2], 0))


def test_group_influences_are_the_pooled_stages(series, model):
    np.testing.assert_array_equal(TwoStep().group_influences(series), model.group_)
    np.testing.assert_allclose(model.group_, standardised(TRUTH), atol=0.06)


@pytest.mark.parametrize(("count", "filler"), [(1, 3.0), (12, np.nan)])
def test_an_empty_region_is_filled_from_the_group(series, count, filler):
    emptied = [np.where(np.arange(10) == 4, filler, one) for one in series[:count]]
    model = TwoStep().fit(emptied + series[count:])
    assert_sound(model)
    group = np.median(model.influences_[count:], axis=0)
    for filled in (model.influences_[0], model.transform(emptied[:1])[0]):
        np.testing.assert_allclose([filled[4], filled[:, 4]], [group[4], group[:, 4]], atol=0.02)
    assert group[5, 4] > 0.1


def test_a_region_empty_in_everyone_has_no_edges(series, model):
    padded = TwoStep().fit([np.column_stack([one, np.zeros(len(one))]) for one in series])
    assert not padded.skeleton_[10].any()
    assert np.array_equal(padded.graph_, np.pad(model.graph_, (0, 1)))
    np.testing.assert_allclose(padded.influences_[:, :10, :10], model.influences_, atol=1e-3)


WIDE = networks.cyclic_network(30, np.random.default_rng(0))
AWKWARD = {
    "one subject": ({}, draw([300])),
    "two regions": ({}, [one[:, :2] for one in draw([100] * 3)]),
    "no edges": ({"skeleton_threshold": 10}, draw([100] * 3)),
    "no fusion": ({"fusion": 0}, draw([200] * 4)),
    "no sparsity": ({"sparsity": 0}, draw([200] * 4)),
    "a region twice": ({}, [one[:, [*range(10), 0]] for one in draw([100] * 6)]),
    "fewer time points than regions": ({}, draw([20] * 12, influences=WIDE)),
    "band-passed": ({}, [networks.band_pass(one) for one in draw([60] * 12, influences=WIDE)]),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_gives_a_sound_fit(case):
    settings, series = AWKWARD[case]
    model = TwoStep(**settings).fit(series)
    assert_sound(model)
    assert np.isfinite(model.transform(series[:1])).all()


def test_a_tight_tolerance_is_met_and_float32_comes_close(series, model):
    tight = TwoStep(tol=1e-7).fit(series)
    assert_sound(tight)
    np.testing.assert_allclose(tight.transform(series[:2]), tight.influences_[:2], atol=1e-3)
    np.testing.assert_allclose(model.influences_, tight.influences_, atol=0.01)
    assert model.influences_.dtype == model.group_.dtype == model.transform(series[:1]).dtype == float


def test_dense_series_need_few_evaluations():
    model = TwoStep().fit(networks.dense_series(40, 12, 150, np.random.default_rng(0)))
    assert_sound(model)
    assert model.n_iter_ < 70


def test_an_unfinished_fit_warns(series):
    model = TwoStep(max_iter=6)
    for method in (model.fit, model.group_influences, model.transform):
        with pytest.warns(ConvergenceWarning, match="max_iter"):
            method(series)
    assert (model.converged_, model.n_iter_) == (False, 6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda one: np.where(one == one[3, 2], np.nan, one), r"missing or infinite values in columns \[2\]"),
        (lambda one: np.where(one == one[3, 2], np.inf, one), "missing or infinite"),
        (lambda one: one[:, :9], "9 regions, not 10"),
        (lambda one: one[:5], "5 time points"),
        (lambda one: one[:, 0], "shape"),
        (np.ones_like, "fewer than two regions"),
    ],
)
def test_bad_series_are_named(series, model, spoil, message):
    for method in (TwoStep().fit, model.transform):
        with pytest.raises(InputError, match=f"Series 1 .*{message}"):
            method([series[0], spoil(series[1])])


@pytest.mark.parametrize("setting", [{"skeleton": "pc"}, {"fusion_over": "all"}, {"fusion": -1}, {"tol": 0}])
def test_bad_settings_are_named(series, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        TwoStep(**setting).fit(series)


def test_transform_needs_a_fit(series):
    with pytest.raises(NotFittedError):
        TwoStep().transform(series)


def test_orients_the_feedbacks_networks(unpacked):
    draws = [range(10), range(10, 20), np.random.default_rng(7).choice(20, 10, replace=False)]
    scores = [
        [networks.orientation_f1(TwoStep().fit([series[i] for i in chosen]).graph_, truth) for chosen in draws]
        for series, truth in networks.feedback_networks(unpacked)
    ]
    assert len(scores) == 18
    assert np.mean(scores, axis=0).min() >= 0.92


def test_converges_on_a_real_site(unpacked):
    model = TwoStep().fit(networks.abide_series(unpacked, "USM"))
    assert_sound(model)
    assert model.n_iter_ <= 400
