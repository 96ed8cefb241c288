"""Fetching the scans of the subjects that a public cohort will use."""

from collections.abc import Callable

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import limit_motion, lottery
from fmridx.sources.listing import Listing, Run, Settings, Subject
from fmridx.threads import parallel, progress


def gather(
    listing: Listing, cohort: Settings, study: Settings, fetch: Callable[[Subject], list[Run]], lacking: str
) -> None:
    """Fetch each subject's runs, and exclude those without any, with `lacking` as the reason.

    4D scans are large, so with `holdout` sizes only that many subjects are fetched, in a seeded order.
    """
    if listing.problems:
        raise InputError(*listing.problems)
    if any(subject.columns.get("motion") for subject in listing.subjects):
        limit_motion(listing, study["max_motion"])
    places: dict[int | None, int] = dict.fromkeys((0, 1, None), len(listing.subjects))
    if (sizes := cohort["holdout"]) and listing.kind == "bold":
        for label, side in enumerate(("controls", "patients")):
            places[label] = sizes["train"][side] + sizes["test"][side]
    waiting = sorted(listing.subjects, key=lambda subject: lottery(study["seed"], subject.id))
    asked: set[str] = set()
    while batch := [s for label, n in places.items() for s in [s for s in waiting if s.label == label][:n]]:
        with parallel() as threaded:
            for subject, runs in zip(batch, progress(threaded(fetch, batch), "Downloading", len(batch)), strict=True):
                subject.runs = runs
                places[subject.label] -= bool(runs)
                asked.add(subject.id)
        waiting = [subject for subject in waiting if subject.id not in asked]
    listing.exclude("with files", lambda subject: lacking if subject.id in asked and not subject.runs else None)
    if waiting:
        listing.exclude("drawn", lambda subject: None if subject.runs else "not drawn for the `holdout` sizes")
