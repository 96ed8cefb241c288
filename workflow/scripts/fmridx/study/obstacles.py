"""Why an analysis may not suit a checked cohort."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from fmridx.digests import same_scans
from fmridx.errors import InputError
from fmridx.frozen.header import Header
from fmridx.methods import load
from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import Material
from fmridx.sources.reading.cells import find_heading, number
from fmridx.study.demands import FEWEST_VALUES
from fmridx.study.facts import Facts


def obstacle(analysis: Analysis, cohort: str, facts: Mapping[str, Facts]) -> str:
    """The reason with its remedy, or nothing if the analysis can run."""
    trainer = analysis.train or cohort
    if lacking := _lacking(analysis, cohort, facts[cohort]) or _lacking(analysis, trainer, facts[trainer]):
        return lacking
    if analysis.model:
        return _other_regions(analysis, facts[cohort])
    if missing := set(analysis.adjust) - facts[trainer].columns:
        return f"{trainer} has no column {', '.join(sorted(missing))}. Add it, or change `adjust`."
    if analysis.target and (few := _few_values(analysis.target, trainer, facts[trainer])):
        return few
    if not analysis.target and not facts[trainer].labelled:
        return f"{trainer} has no diagnoses to learn from. Score it with `protocol: transfer`."
    if facts[cohort].sites < analysis.design.fewest_sites:
        return "it has one site. Pool it with others, or choose another protocol."
    if trainer != cohort and (shared := _shared_people(facts[cohort], facts[trainer])):
        return f"it shares subjects with {trainer}: {shared}. Train on a separate cohort, or leave those out of one."
    if analysis.uses_regions and facts[cohort].regions != facts[trainer].regions:
        return f"its regions differ from {trainer}'s. Give both the same `atlas` or `regions` table."
    return ""


def check_own_parts(analysis: Analysis, subjects: list[str], diagnosis: str) -> None:
    """Try a user's own estimator and table, so that a fault in either shows before any heavy job.

    `diagnosis` is the heading of the cohort's groups, which the table must not hold.
    """
    if "own" in analysis.settings:
        load("predictions.learners.own:candidates")(analysis)
    if analysis.uses(Material.TABLE):
        targets = [analysis.target or diagnosis]
        load("sources.reading.feature_table:read_feature_table")(analysis.settings["table"], subjects, targets)


def _lacking(analysis: Analysis, name: str, facts: Facts) -> str:
    if analysis.uses_voxels and facts.kind != "bold":
        return f"{name} has no 4D scans. Give it a `bold` column, or use region features."
    if "falff" in analysis.features and facts.band_passed:
        return f"fALFF needs the unfiltered signal, and the scans of {name} came band-passed. Give it unfiltered ones."
    if "falff" in analysis.features and not all(row["tr"] for row in facts.rows):
        return f"fALFF needs each scan's repetition time, and {name} lacks some. Give it a `tr`."
    if analysis.uses_regions and not facts.n_regions:
        return f"{name} has no region series. Give it an `atlas`."
    if analysis.uses(Material.CAUSAL) and facts.kind == "matrix":
        return f"{name} has only correlation matrices, and causal features need time series. Use `tangent`."
    if analysis.uses(Material.COVARIATES) and facts.columns.isdisjoint(analysis.covariates):
        return f"{name} has none of the covariates. Add those columns, or change `covariates`."
    return ""


def _other_regions(analysis: Analysis, facts: Facts) -> str:
    try:
        if analysis.uses_regions:
            Header.read(str(analysis.model)).region_order(facts.regions, facts.region_labels)
    except InputError as error:
        return str(error)
    return ""


def _few_values(target: str, name: str, facts: Facts) -> str:
    column = find_heading(target, facts.columns)
    given = {row["subject"]: row[column] for row in facts.rows if column and row[column]}
    if odd := [subject for subject, text in given.items() if number(text) is None or "," in text]:
        return f"{target} of subject {odd[0]} is {given[odd[0]]!r}, and no number. Correct it, or leave it blank."
    if (
        len({row["family"] for row in facts.rows if row["subject"] in given}) < FEWEST_VALUES
        or len(set(map(number, given.values()))) < 2
    ):
        return (
            f"{name} has {len(given)} values of `{target}`, and needs {FEWEST_VALUES} that vary, of unrelated subjects."
        )
    return ""


def _shared_people(scored: Facts, trainer: Facts) -> str:
    """The scans, found by content, and the families that stand in both cohorts."""
    pairs = _same_subjects(scored.digests, trainer.digests)
    same = [f"{scored.rows[own]['subject']} is {trainer.rows[other]['subject']}" for own, other in pairs]
    # A family that is only named after its own subject says nothing of another cohort's.
    named, others = (facts.families - {row["subject"] for row in facts.rows} for facts in (scored, trainer))
    same += [f"the family {family}" for family in sorted(named & trainer.families | others & scored.families)]
    return ", ".join(same[:5]) + f" and {len(same) - 5} more" * (len(same) > 5)


@cache
def _same_subjects(first: str, second: str) -> list[tuple[int, int]]:
    """The files are named by their content, so the answer holds."""
    with np.load(first) as own, np.load(second) as other:
        rows, other_rows = own["rows"], other["rows"]
        return sorted({(int(rows[i]), int(other_rows[j])) for i, j in same_scans(own["digests"], other["digests"])})
