"""A cohort's subjects with their inspected runs, and the checks that compare them with one another."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fmridx.cohort.denoising import LEAST_FREEDOM
from fmridx.cohort.inspection import SHORTEST, Inspected, inspect
from fmridx.cohort.masks import Brain, common_mask
from fmridx.cohort.scans import Parcels
from fmridx.digests import repeated_scans
from fmridx.errors import InputError
from fmridx.sources.listing import Settings, Subject
from fmridx.threads import parallel, progress

LEAST_OVERLAP = 0.5  # the share of the cohort's mask that each brain must cover


@dataclass
class Member:
    subject: Subject
    kind: str
    denoise: Settings | None
    runs: list[Inspected] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def time_points(self) -> int:
        return sum(run.kept for run in self.runs)

    @property
    def scrubbed(self) -> int:
        """The volumes that were dropped from its runs."""
        return sum(len(run.timing.dropped) for run in self.runs)

    @property
    def tr(self) -> float | None:
        return self.runs[0].run.tr if self.runs else None

    @property
    def empty_columns(self) -> list[int]:
        """The regions, counted from 1 in the cohort's order, that are empty in any of its runs."""
        if self.problems or not self.runs:
            return []
        filled = [run.filled[run.columns or slice(None)] for run in self.runs]
        return (np.flatnonzero(~np.all(filled, axis=0)) + 1).tolist()

    def scan(self) -> Settings:
        """All that is needed to load the subject, and nothing that says who it is."""
        runs = [
            vars(seen.run)
            | {"columns": seen.columns, "timing": vars(seen.timing), "holes": seen.holes}
            | {"sha256": list(seen.checksums.values())}
            for seen in self.runs
        ]
        return {"kind": self.kind, "denoise": self.denoise, "runs": runs}


def brains(members: Iterable[Member]) -> list[Brain]:
    return [run.brain for member in members for run in member.runs if run.brain]


def inspect_members(members: list[Member], parcels: Parcels | None) -> None:
    def read(member: Member) -> None:
        for run in member.subject.runs:
            try:
                member.runs.append(inspect(run, member.kind, parcels, member.denoise))
            except InputError as error:
                member.problems += error.problems
        if len({seen.run.tr for seen in member.runs}) > 1:
            runs = ", ".join(f"{seen.run.path} ({seen.run.tr or 'unknown'} s)" for seen in member.runs)
            member.problems.append(f"its runs differ in repetition time: {runs}. Keep runs of one kind.")
        _fill_motion(member)

    with parallel() as threaded:
        list(progress(threaded(read, members), "Checking scans", len(members)))


def _fill_motion(member: Member) -> None:
    known = [(run.motion, run.length) for run in member.runs if run.motion is not None]
    if known and not member.subject.columns.get("motion"):
        motions, lengths = zip(*known, strict=True)
        member.subject.columns["motion"] = f"{np.average(motions, weights=lengths):.6g}"


def find_duplicates(members: list[Member]) -> None:
    """Flag each run that is a copy of an earlier one, even if it was rounded, rescaled or cut short."""
    owners = [(member, seen) for member in members for seen in member.runs for _ in seen.digests]
    flagged = set()
    for earlier, later in repeated_scans([one for m in members for seen in m.runs for one in seen.digests]):
        (owner, original), (member, copy) = owners[earlier], owners[later]
        if copy is not original and id(copy) not in flagged:
            flagged.add(id(copy))
            member.problems.append(
                f"{copy.run.path} holds the same scan as {original.run.path} of subject {owner.subject.id}. "
                "List each scan once."
            )


def find_strays(members: list[Member], fixed: Brain | None) -> None:
    """Flag the brains that lie elsewhere than the fixed mask, or than most others."""
    if not (all_brains := brains(members)):
        return
    reference = fixed or common_mask(all_brains, shared_by=0.5)
    inside, what = reference.voxels, "the fixed mask" if fixed else "what most scans share"
    for member in members:
        for seen in member.runs:
            share = seen.brain.on(reference.grid)[inside].mean() if seen.brain and inside.any() else 0
            if share < LEAST_OVERLAP:
                member.problems.append(
                    f"{seen.run.path} covers only {share:.0%} of {what}. Register all scans and the mask to one space."
                )


def drop_spent_runs(member: Member) -> str | None:
    """Drop the runs that scrubbing or denoising leaves too little of. If no run is left, return the reason."""
    long_enough = [run for run in member.runs if run.kept >= SHORTEST]
    member.runs = [run for run in long_enough if run.freedom >= LEAST_FREEDOM]
    if member.runs:
        return None
    if not long_enough:
        return "too few volumes left after scrubbing"
    return (
        "too few volumes left to denoise: the filter and the regressors would use up their degrees of freedom. "
        "Widen the band, scrub less, or choose a `denoise.strategy` with fewer regressors"
    )
