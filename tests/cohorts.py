"""Small simulated cohorts, in memory."""

import numpy as np
import pandas as pd

from fmridx.features.sets import Regional, feature_set
from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.series import SeriesSet
from fmridx.sources.simulating import brain
from fmridx.study.config import load_config
from fmridx.study.requests import entry


def analysis_of(features="correlation", classifier="logistic", **settings):
    """An analysis with the default settings, but for five folds and one repeat."""
    study = load_config({"cohorts": {"c": {"source": "simulated"}}, "kfold": {"folds": 5, "repeats": 1}})
    study |= {key: settings.pop(key) for key in list(settings) if key in study}
    return Analysis.from_config(entry(features.split(), classifier, **settings), study).sized(300)


def subject_table(labels, **columns):
    names = [f"s{number}" for number in range(len(labels))]
    table = {"subject": names, "label": np.asarray(labels, float), "site": "A", "family": names, "simulated": True}
    return pd.DataFrame(table | {"group": np.where(labels, "ill", "well")} | columns)


def noise_dataset(seed, patients, controls, columns=60, shift=0.0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation([1] * patients + [0] * controls)
    X = rng.normal(size=(len(labels), columns))
    X[:, :3] += shift * labels[:, None]
    return Dataset(subject_table(labels), {"correlation": X}, [("correlation", str(k), "") for k in range(columns)])


def simulated_study(seed, subjects=40, effect=1.0, confound="none", regions=8, length=150):
    """The subject table, and each subject's series."""
    rng = np.random.default_rng(seed)
    people = [brain.draw_person(index, 2, confound, rng) for index in range(subjects)]
    series = [brain.draw_series(person, regions, length, effect, rng) for person in people]
    table = pd.DataFrame(people)
    return subject_table(
        table["patient"], site=table["site"].astype(str), age=table["age"], motion=table["motion"]
    ), series


def regional(series, causal=None):
    return Regional(SeriesSet(series, [2.0] * len(series)), causal or {})


def series_dataset(subjects, series, name):
    values, columns = feature_set(name, regional(series))
    return Dataset(subjects, {name: values}, columns)
