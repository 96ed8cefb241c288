"""From a listing to a checked cohort. Every problem is reported at once, before any heavy job."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from fmridx.cohort.columns import match_columns
from fmridx.cohort.masks import Brain, common_mask, fixed_mask
from fmridx.cohort.members import Member, brains, drop_spent_runs, find_duplicates, find_strays, inspect_members
from fmridx.cohort.outputs import subject_cells, write_cohort
from fmridx.cohort.partition import partition
from fmridx.cohort.pooling import join_cohorts
from fmridx.cohort.scans import read_parcels
from fmridx.cohort.tables import typed_subjects
from fmridx.errors import InputError
from fmridx.sources.choosing.contrast import set_labels
from fmridx.sources.choosing.selection import limit_motion
from fmridx.sources.listing import Listing, Settings
from fmridx.sources.reading.cells import formula_problem, heading_key, is_formula, is_missing, number, subject_key
from fmridx.sources.reading.participants import COLUMNS

Checks = Callable[[pd.DataFrame], list[str]]


def build_cohort(
    name: str, listing: Listing, cohort: Settings, study: Settings, root: Path, more_checks: Checks
) -> None:
    denoise = study["denoise"] if listing.denoise else None
    members = [Member(subject, listing.kind, denoise) for subject in listing.subjects]
    _inspect(listing, members)
    if listing.kind != "bold":
        match_columns(listing, members)
    _fill_sites_and_families(name, listing)
    fixed = _check_scans(listing, members, cohort)
    _apply_limits(listing, members, study)
    _finish(name, listing, members, fixed, cohort, study, root, more_checks)


def pool_cohorts(name: str, cohort: Settings, study: Settings, root: Path, more_checks: Checks) -> None:
    listing, members, orders = join_cohorts(name, cohort["cohorts"], root)
    if cohort["control"]:  # a contrast within one cohort
        set_labels(listing, cohort, listing.values("group"))
        members = [member for member in members if member.subject.label is not None]
    _inspect(listing, members)
    for member in members:
        for run in member.runs:
            run.columns = orders.get(run.run.path)
    fixed = _check_scans(listing, members, cohort)
    _finish(name, listing, members, fixed, cohort, study, root, more_checks)


def _inspect(listing: Listing, members: list[Member]) -> None:
    labels = [region.label for region in listing.regions]
    inspect_members(members, read_parcels(listing.atlas, labels) if listing.atlas else None)


def _fill_sites_and_families(name: str, listing: Listing) -> None:
    """By default a cohort is one site, and a subject is a family. A family may be named after a subject."""
    sited = any(subject.columns.get("site") for subject in listing.subjects)
    for subject in listing.subjects:
        if sited and not subject.columns.get("site"):
            listing.problems.append(
                f"{listing.origin}: subject {subject.id} has no site, though others do. Fill it in."
            )
        subject.columns["site"] = subject.columns.get("site") or name
    spelling = {
        subject_key(s.columns["family"]): s.columns["family"] for s in listing.subjects if s.columns.get("family")
    }
    for subject in listing.subjects:
        subject.columns["family"] = subject.columns.get("family") or spelling.get(subject_key(subject.id), subject.id)


def _check_scans(listing: Listing, members: list[Member], cohort: Settings) -> Brain | None:
    """Turn what is wrong with the scans into exclusions or problems. Return any fixed mask."""
    fixed = None
    find_duplicates(members)
    if listing.kind == "bold":
        try:
            fixed = fixed_mask(cohort["mask"]) if cohort["mask"] else None
        except InputError as error:
            listing.problems += error.problems
        find_strays(members, fixed)
    if listing.public:
        faults = {member.subject.id: f"unusable data: {member.problems[0]}" for member in members if member.problems}
        listing.exclude("with usable data", lambda subject: faults.get(subject.id))
    else:
        listing.problems += [f"Subject {m.subject.id}: {problem}" for m in members for problem in m.problems]
    return fixed


def _apply_limits(listing: Listing, members: list[Member], study: Settings) -> None:
    sound = {member.subject.id: member for member in members if member.runs and not member.problems}
    if listing.kind != "matrix" and (listing.denoise or any(member.scrubbed for member in sound.values())):
        reasons = {name: drop_spent_runs(member) for name, member in sound.items()}
        listing.exclude("with enough volumes to denoise", lambda subject: reasons.get(subject.id))
    if study["max_motion"] is not None and (sound or listing.kind == "none"):
        if not any(subject.columns.get("motion") for subject in listing.subjects):
            listing.problems.append(
                f"`max_motion` is set, but {listing.origin} gives no motion. Add a `motion` column."
            )
        limit_motion(listing, study["max_motion"])
    if (least := study["min_minutes"]) is not None and listing.kind in ("matrix", "none"):
        listing.problems.append(
            f"`min_minutes` is set, but {listing.origin} has no scans of known length. Use a `filter` in its place."
        )
    elif least is not None:
        minutes = {name: m.time_points * m.tr / 60 for name, m in sound.items() if m.runs and m.tr}
        if unknown := [name for name, member in sound.items() if member.runs and not member.tr]:
            listing.problems.append(
                f"`min_minutes` needs the repetition time of {', '.join(unknown)}. Set `tr` in the sheet or the cohort."
            )
        short = {
            name: f"{length:.3g} minutes of data, under {least}" for name, length in minutes.items() if length < least
        }
        listing.exclude(f"with at least {least} minutes", lambda subject: short.get(subject.id))


def _check_covariates(listing: Listing, covariates: list[str]) -> None:
    """Spell each covariate's column as the config does, and refuse one that is numeric but for slips."""
    spelling = {heading_key(name): name for name in covariates if heading_key(name) not in COLUMNS}
    for subject in listing.subjects:
        subject.columns = {spelling.get(heading_key(name), name): text for name, text in subject.columns.items()}
    for name in spelling.values():
        given = [(s.id, s.columns[name]) for s in listing.subjects if not is_missing(s.columns.get(name, ""))]
        numeric = sum(number(text) is not None for _, text in given) > len(given) / 2
        listing.problems += [
            f"{listing.origin}: {name} of subject {subject} is {text!r}, which is not a plain number. "
            "Write it with a decimal point and no units or thousands separators, or leave it blank."
            for subject, text in given
            if numeric and (number(text) is None or "," in text)
        ]


def _masks(listing: Listing, members: list[Member], fixed: Brain | None) -> dict[str, Brain]:
    if listing.kind != "bold" or not members:
        return {}
    training = [member for member in members if member.subject.columns["partition"] == "train"]
    masks = {"all": fixed or common_mask(brains(members)), "train": fixed or common_mask(brains(training or members))}
    if not listing.problems and not all(mask.voxels.any() for mask in masks.values()):
        listing.problems.append(f"The scans of {listing.origin} share no voxel. Register them to one space.")
    return masks


def _finish(
    name: str,
    listing: Listing,
    members: list[Member],
    fixed: Brain | None,
    cohort: Settings,
    study: Settings,
    root: Path,
    more_checks: Checks,
) -> None:
    if not listing.subjects:
        reasons = Counter(reason for _, reason in listing.excluded).most_common(5)
        steps = "; ".join(f"{step}: {count}" for step, count in listing.counts)
        raise InputError(
            *listing.problems,
            f"Cohort {name} has no subject left ({steps}). Check its settings."
            + "".join(f" {count} excluded: {reason.rstrip('.')}." for reason, count in reasons),
        )
    kept = {subject.id for subject in listing.subjects}
    members = [member for member in members if member.subject.id in kept]
    listing.problems += [formula_problem("A region's name", r.name) for r in listing.regions if is_formula(r.name)]
    _check_covariates(listing, study["covariates"])
    listing.counts.append(("included", len(members)))
    partition(listing, cohort["holdout"], study["seed"])
    masks = _masks(listing, [member for member in members if member.runs], fixed)
    problems = listing.problems + more_checks(typed_subjects(subject_cells(members, listing.simulated)))
    if problems:
        raise InputError(*problems)
    write_cohort(name, listing, members, masks, root)
