"""Which subjects a cohort's settings keep."""

import re
from pathlib import Path

from fmridx.bundle import RESOURCES
from fmridx.errors import InputError
from fmridx.files import digest
from fmridx.sources.choosing.contrast import set_labels
from fmridx.sources.choosing.filters import apply_filter
from fmridx.sources.listing import Listing, Settings, Subject, as_list
from fmridx.sources.reading.cells import fold, natural, number, subject_key, value_key
from fmridx.sources.reading.participants import SUBJECT_HEADINGS
from fmridx.sources.reading.spreadsheets import find_table, read_text


def lottery(seed: int, name: str) -> str:
    """A seeded place in line for a subject or family, which does not depend on who else is there."""
    return digest([seed, subject_key(name)])


def select(listing: Listing, cohort: Settings) -> None:
    """Sort the subjects by ID, apply the subject list, the sites and the filters, and set the labels."""
    listing.subjects.sort(key=lambda subject: natural(subject_key(subject.id)))
    if not listing.counts:
        listing.counts.append(("listed", len(listing.subjects)))
    groups, sites = listing.values("group"), listing.values("site")
    if cohort["subjects"] is not None:
        _keep_listed(listing, cohort)
    if cohort["site"] is not None:
        _keep_sites(listing, cohort, sites)
    for column, rule in cohort["filter"].items():
        apply_filter(listing, column, rule)
    set_labels(listing, cohort, groups)


def subject_list_path(name: str) -> Path:
    bundled = RESOURCES / name
    return bundled if not Path(name).exists() and bundled.is_file() else Path(name).expanduser()


def _read_subject_list(name: str, sites: list[str]) -> list[str]:
    path = subject_list_path(name)
    table = find_table(path, SUBJECT_HEADINGS)
    if table is None:
        cells = re.split(r"[\n,;\t]", re.sub(r"(?m)^#.*", "", read_text(path)))
        return [cell.strip(" \"'\xa0") for cell in cells if cell.strip(" \"'\xa0")]
    if table.problems:
        raise InputError(*table.problems)
    subject, site = str(table.find(*SUBJECT_HEADINGS)), table.find("site")
    rows = [row for row in table.rows.values() if row[subject]]
    if site and sites:  # a list's `UM` covers ABIDE's `UM_1`
        wanted = {form for name in map(fold, sites) for form in (name, re.sub(r"_\d$", "", name))}
        rows = [row for row in rows if fold(row[site]) in wanted]
    return [row[subject] for row in rows]


def _keep_listed(listing: Listing, cohort: Settings) -> None:
    given = cohort["subjects"]
    ids = _read_subject_list(given, as_list(cohort["site"])) if isinstance(given, str) else given
    wanted = {subject_key(name): name for name in ids}
    known = {subject_key(subject.id) for subject in listing.subjects}
    if unknown := [name for key, name in wanted.items() if key not in known]:
        listing.problems.append(
            f"`subjects` names {', '.join(unknown)}, not found in {listing.origin}. Correct or remove them."
        )
    listing.exclude(
        "in the subject list",
        lambda subject: None if subject_key(subject.id) in wanted else "not in the subject list",
        listed=not listing.public,
    )


def _keep_sites(listing: Listing, cohort: Settings, known: list[str]) -> None:
    sites = as_list(cohort["site"])
    wanted = set(map(value_key, sites))
    if unknown := [site for site in sites if value_key(site) not in map(value_key, known)]:
        raise InputError(
            *listing.problems,
            f"{listing.origin} has no site {', '.join(unknown)}. "
            f"Set `site` to one of: {', '.join(known) or '(there is no site column)'}.",
        )
    listing.exclude(
        f"at {', '.join(sites)}",
        lambda s: None if value_key(s.columns["site"]) in wanted else f"at site {s.columns['site']}",
        listed=not listing.public or cohort["subjects"] is not None,
    )


def limit_motion(listing: Listing, limit: float | None) -> None:
    """Exclude those known to have moved more than the limit."""

    def reason(subject: Subject) -> str | None:
        motion = number(subject.columns.get("motion", ""))
        return f"mean motion of {motion:.3g} mm exceeds {limit} mm" if motion and limit and motion > limit else None

    if limit is not None:
        listing.exclude(f"within {limit} mm of mean motion", reason)
