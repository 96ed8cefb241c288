"""Cohorts in which it is known which influences differ between the groups, and what the tests find in them."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from fmridx.biomarkers.edges import influence_tests
from fmridx.biomarkers.group_test import GroupTests
from fmridx.features.directions import judge_directions
from fmridx.features.two_step.graph import directed_graph
from fmridx.features.two_step.one_step import influence_estimates
from fmridx.features.two_step.scans import checked_scans
from fmridx.sources.simulating.brain import PLANTED_EDGES, true_influences
from tests.cohorts import simulated_study, subject_table
from tests.two_step import networks

CHANGE = -0.2
NEW_EDGE = 0.25


class Cohort(NamedTuple):
    subjects: pd.DataFrame
    series: list[np.ndarray]
    changed: np.ndarray  # [target, source]


def demo_cohort(seed, effect=1.0):
    subjects, series = simulated_study(seed, subjects=40, effect=effect, regions=12)
    changed = np.zeros((12, 12), bool)
    for source, target in PLANTED_EDGES:
        changed[target, source] = effect != 0
    return Cohort(subjects, series, changed)


def exact_series(influences, rng):
    return networks.instantaneous_series(influences, [200], rng)[0]


def nearly_gaussian_bold(influences, rng):
    return networks.bold_series(influences, 200, rng, gaussian_share=0.75)


def network_cohort(seed, draw=exact_series, new_edge=False, regions=24, subjects=80, changes=4):
    """Some edges are weaker in patients, who may also have one that controls lack."""
    rng, labels = np.random.default_rng(seed), np.arange(subjects) % 2
    controls = networks.cyclic_network(regions, rng)
    patients = controls.copy()
    patients[*rng.choice(np.argwhere(controls), changes, replace=False).T] += CHANGE
    if new_edge:
        patients[*rng.choice(np.argwhere(controls + controls.T + np.eye(regions) == 0))] = NEW_EDGE
    series = [draw(patients if label else controls, rng) for label in labels]
    return Cohort(subject_table(labels), series, patients != controls)


def noisier(cohort, seed, size, share=1.0, memory=0.0):
    """Patients' scans get noise of `size` times the signal's SD in a `share` of the regions; AR(1) with `memory`."""
    rng, regions = np.random.default_rng([seed, 2]), len(cohort.changed)
    sizes = size * (rng.permutation(regions) < share * regions)

    def measured(series):
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=series.shape), axis=0)
        return series + sizes * series.std(axis=0) * noise

    pairs = zip(cohort.series, cohort.subjects["label"], strict=True)
    return cohort._replace(series=[measured(series) if ill else series for series, ill in pairs])


def louder_region(seed, factor=1.3, spread=0.0, **design):
    """A `network_cohort` in which one region's own noise is larger in patients, and all differ by up to `spread`."""
    turns, factors = count(), 1 + np.random.default_rng([seed, 3]).uniform(-spread, spread, 100)
    factors[0] *= factor

    def draw(influences, rng):
        noise = rng.exponential(size=(200, len(influences)))
        return networks.mix(influences, noise * factors[: len(influences)] if next(turns) % 2 else noise)

    return network_cohort(seed, draw, **design)


def hidden_cause(seed, controls=1.0, patients=1.0, linked=False, regions=12, subjects=60, draw="exponential"):
    """No influence changes, but a non-Gaussian cause of these strengths drives two regions, `linked` or not.

    Also returns the true influences.
    """
    rng, labels = np.random.default_rng(seed), np.arange(subjects) % 2
    influences = networks.cyclic_network(regions, rng)
    pairs = np.argwhere(influences if linked else influences + influences.T + np.eye(regions) == 0)
    loadings = np.isin(np.arange(regions), rng.choice(pairs)) * rng.uniform(0.7, 1.3, regions)
    noises = (
        rng.exponential(size=(200, regions))
        + (patients if ill else controls) * getattr(rng, draw)(size=(200, 1)) * loadings
        for ill in labels
    )
    series = [networks.mix(influences, noise) for noise in noises]
    return Cohort(subject_table(labels), series, np.zeros_like(influences, bool)), influences


def null_subjects(design, rng):
    """100 subjects at two sites: `balanced`, `unequal` (25 against 75), `siblings` (like pairs) or `families`."""
    rows = np.arange(100)
    families = {"siblings": rows // 2, "families": np.where(rows < 60, rows // 2, rows)}.get(design, rows)
    labels = rng.permutation(rows < 25) if design == "unequal" else rng.permutation(100)[families] % 2
    if design == "families":
        labels[:20] = rows[:20] % 2  # a patient and a well sibling
    return subject_table(labels, family=families, site=(rows // 2 % 2).astype(str), age=rng.uniform(10, 40, 100))


def null_cohort(seed, design, regions=12):
    """Relatives share their influences. Unequal groups differ in how precise their scans are."""
    rng, usual = np.random.default_rng(seed), true_influences(regions)
    subjects = null_subjects(design, rng)
    own = usual + (usual != 0) * rng.normal(0, 0.03 if design == "unequal" else 0.12, (100, regions, regions))
    lengths = np.where((subjects["label"] == 1) & (design == "unequal"), 70, 150)
    series = [
        networks.instantaneous_series(own[f], [n], rng)[0] for f, n in zip(subjects["family"], lengths, strict=True)
    ]
    return Cohort(subjects, series, np.zeros_like(usual, bool))


def stored_estimates(series, graph=None):
    """What the workflow stores of the influences, without the subjects' own fits, which it does not need."""
    estimates = influence_estimates(series, directed_graph(checked_scans(series), map) if graph is None else graph)
    return estimates._asdict() | judge_directions(series, estimates, 20, 0)._asdict()


def tested_influences(cohort, shuffles=199):
    """The table of influences, with whether each truly `changed`, and whether its pair did."""
    table = influence_tests(
        stored_estimates(cohort.series), GroupTests(cohort.subjects, ["age", "motion"], shuffles, 0)
    )
    edges = table["target"], table["source"]
    return table.assign(changed=cohort.changed[edges], pair_changed=(cohort.changed | cohort.changed.T)[edges])
