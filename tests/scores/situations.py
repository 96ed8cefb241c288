"""Simulated cohorts that try to fool the verdict. Each takes a generator, and gives the arguments of `evaluate`."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from fmridx import evaluate

QUICK = {"kfold": {"folds": 5, "repeats": 2}, "permutations": 39, "baselines": False}


def judged(situation, seed, **settings):
    return evaluate(**QUICK | {"seed": seed} | situation(np.random.default_rng(seed)) | settings)


def people(rng, n=60, sites=1):
    """Matched groups."""
    subjects = pd.DataFrame({"site": np.arange(n) * sites // n, "age": rng.normal(25, 4, n)})
    return np.arange(n) % 2, subjects.assign(sex=rng.choice(["F", "M"], n), motion=rng.lognormal(-2.2, 0.35, n))


def following(rng, y, subjects, signal, strength=3.0, columns=40):
    """Noise features, with the standardised signal added along one direction."""
    signal, direction = np.asarray(signal, float), rng.normal(size=columns)
    shift = np.outer((signal - signal.mean()) / (signal.std() or 1), direction / np.linalg.norm(direction))
    return {"data": rng.normal(size=(len(y), columns)) + strength * shift, "y": y, "subjects": subjects}


def scans(rng, y, subjects, lengths=120, empty=lambda label: [], **settings):
    """Series from one network, whatever the label."""
    mixing = np.eye(10) + 0.4 * np.random.default_rng(0).normal(size=(10, 10))
    series = [rng.normal(size=(length, 10)) @ mixing for length in np.broadcast_to(lengths, len(y))]
    for one, label in zip(series, y, strict=True):
        one[:, empty(label)] = np.nan
    return {"data": series, "y": y, "subjects": subjects, **settings}


def pure_noise(rng):
    y, subjects = people(rng, 40)
    return following(rng, y, subjects, y, strength=0)


def uneven_sites(rng):
    _, subjects = people(rng, 80, sites=2)
    y = (np.arange(80) % 5 == 0) ^ (subjects["site"] == 1)
    return following(rng, y, subjects, subjects["site"])


def each_site_has_its_own_effect(rng):
    y, subjects = people(rng, 60, sites=2)
    X = rng.normal(size=(60, 40))
    X[np.arange(60), subjects["site"]] += 3 * y
    return {"data": X, "y": y, "subjects": subjects, "protocol": "leave_site_out"}


def patients_older_within_site(rng):
    y, subjects = people(rng, 100, sites=2)
    subjects["age"] = 10 + 20 * subjects["site"] + rng.normal(2 * y, 2)
    return following(rng, y, subjects, subjects["age"], strength=15)


def wider_spread_of_age(rng):
    y, subjects = people(rng, 100)
    subjects["age"] = rng.normal(30, 3 + 6 * y)
    return following(rng, y, subjects, (subjects["age"] - 30) ** 2, strength=5)


def features_follow_motion(rng):
    y, subjects = people(rng)
    subjects["motion"] *= 1.5**y
    return following(rng, y, subjects, subjects["motion"])


def features_follow_motion_faintly(rng):
    y, subjects = people(rng)
    subjects["motion"] *= 1.7**y
    return following(rng, y, subjects, subjects["motion"], strength=0.9)


def lengths_differ(rng):
    y, subjects = people(rng, 40)
    return scans(rng, y, subjects, lengths=100 + 200 * y)


def stated_trs_differ(rng):
    y, subjects = people(rng, 40)
    return following(rng, y, subjects.assign(tr=2 + y / 2), y)


def patients_lack_two_regions(rng):
    return scans(rng, *people(rng, 40), empty=lambda label: [1, 2] * label)


def each_group_lacks_another_region(rng):
    return scans(rng, *people(rng, 40), empty=lambda label: [label])


def age_matters_by_sex(rng):
    y, subjects = people(rng, 100)
    product = (subjects["age"] - 25) * np.where(subjects["sex"] == "F", 1, -1)
    return following(rng, product + rng.normal(0, 4, 100) > 0, subjects, product)


def age_matters_by_site(rng):
    y, subjects = people(rng, 100, sites=2)
    slope = (subjects["age"] - 25) * (2 * subjects["site"] - 1)
    return following(rng, slope + rng.normal(0, 4, 100) > 0, subjects, slope)


def a_threshold_of_motion(rng):
    y, subjects = people(rng, 120)
    moved = subjects["motion"] > 0.12
    return following(rng, rng.random(120) < 0.25 + 0.5 * moved, subjects, moved)


def a_batch_with_unknown_motion(rng):
    y, subjects = people(rng, 80)
    batch = rng.random(80) < 0.2 + 0.5 * y
    return following(rng, y, subjects.assign(motion=subjects["motion"].mask(batch)), batch)


def some_motion_is_unknown(rng):
    cohort = features_follow_motion(rng)
    cohort["subjects"]["motion"] = cohort["subjects"]["motion"].mask(rng.random(60) < 0.3)
    return cohort


def adjusting_writes_a_column_into_the_features(rng):
    y, subjects = people(rng)
    quick = {"classifier": DecisionTreeClassifier(), "kfold": {"folds": 3, "repeats": 1}}
    data, subjects = rng.integers(2, size=(60, 8)), subjects.assign(iq=rng.normal(2 * y))
    return {"data": data, "y": y, "subjects": subjects, "adjust": ["iq"], "covariates": ["age"]} | quick


def a_number_that_mirrors_the_diagnosis(rng):
    y, subjects = people(rng)
    return following(rng, rng.normal(4 * y), subjects.assign(group=y), y) | {"classifier": "ridge"}


def sibling_pairs(rng):
    _, subjects = people(rng, 60)
    X = 2 * rng.normal(size=(30, 40)).repeat(2, axis=0) + rng.normal(size=(60, 40))
    return {"data": X, "y": np.arange(60) // 2 % 2, "subjects": subjects.assign(family=np.arange(60) // 2)}


def many_tiny_uneven_sites(rng):
    _, subjects = people(rng, 72, sites=12)
    y = (np.arange(72) % 6 == 0) ^ (subjects["site"] % 2 == 1)
    return following(rng, y, subjects, subjects["site"] % 2)


def own_estimator_that_learns_the_site(rng):
    return uneven_sites(rng) | {
        "classifier": RidgeClassifier(100),
        "permutations": 19,
        "kfold": {"folds": 3, "repeats": 1},
    }


def a_number_from_noise(rng):
    return pure_noise(rng) | {"y": rng.normal(size=40), "classifier": "ridge"}


def a_number_that_differs_by_site(rng):
    _, subjects = people(rng, sites=3)
    return following(rng, rng.normal(2 * subjects["site"]), subjects, subjects["site"]) | {"classifier": "ridge"}


def a_number_that_follows_motion(rng):
    _, subjects = people(rng)
    return following(rng, rng.normal(20 * subjects["motion"]), subjects, subjects["motion"]) | {"classifier": "ridge"}


def a_true_effect(rng):
    y, subjects = people(rng)
    return following(rng, y, subjects, y, strength=0.75)


def a_true_effect_and_an_idle_gap_in_motion(rng):
    y, subjects = people(rng)
    subjects["motion"] *= 1.5**y
    return following(rng, y, subjects, y, strength=1)


FURTHER = [features_follow_motion, features_follow_motion_faintly, each_group_lacks_another_region]
FURTHER += [age_matters_by_sex, age_matters_by_site, a_threshold_of_motion, a_batch_with_unknown_motion, sibling_pairs]
FURTHER += [some_motion_is_unknown, adjusting_writes_a_column_into_the_features, a_number_that_mirrors_the_diagnosis]
FURTHER += [many_tiny_uneven_sites, own_estimator_that_learns_the_site]
NO_EFFECT = [pure_noise, uneven_sites, each_site_has_its_own_effect, patients_older_within_site, wider_spread_of_age]
NO_EFFECT += [lengths_differ, stated_trs_differ, patients_lack_two_regions, *FURTHER]
NO_EFFECT += [a_number_from_noise, a_number_that_differs_by_site, a_number_that_follows_motion]
TRUE_EFFECT = [a_true_effect, a_true_effect_and_an_idle_gap_in_motion]
