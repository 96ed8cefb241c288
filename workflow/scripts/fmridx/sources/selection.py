"""Which subjects a cohort's settings keep, and which of them are patients."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from fmridx.errors import InputError
from fmridx.files import digest
from fmridx.sources.cells import fold, heading_key, is_missing, natural, number, subject_key, value_key
from fmridx.sources.listing import Listing, Settings, Subject
from fmridx.sources.participants import COLUMNS, SUBJECT_HEADINGS
from fmridx.sources.spreadsheets import find_table, read_text
from fmridx.study.bundle import RESOURCES

YES_NO = {"yes": "true", "y": "true", "no": "false", "n": "false"}  # YAML reads a bare `no` as false


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def lottery(seed: int, name: str) -> str:
    """A seeded place in line for a subject or family, which does not depend on who else is there."""
    return digest([seed, subject_key(name)])


def select(listing: Listing, cohort: Settings) -> None:
    """Sort the subjects by ID, apply the subject list, the sites and the filters, and set the labels."""
    listing.subjects.sort(key=lambda subject: natural(subject_key(subject.id)))
    if not listing.counts:
        listing.counts.append(("listed", len(listing.subjects)))
    groups, sites = _values(listing, "group"), _values(listing, "site")
    if cohort["subjects"] is not None:
        _keep_listed(listing, cohort)
    if cohort["site"] is not None:
        _keep_sites(listing, cohort, sites)
    for column, rule in cohort["filter"].items():
        _filter(listing, column, rule)
    _label(listing, cohort, groups)


def _values(listing: Listing, column: str) -> list[str]:
    return sorted({subject.columns.get(column, "") for subject in listing.subjects} - {""})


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


def _filter(listing: Listing, name: str, rule: Any) -> None:
    headings = {heading_key(heading): heading for subject in listing.subjects for heading in subject.columns}
    aliases = {alias: ours for ours, column in COLUMNS.items() for alias in column.get("aliases", [])}
    column = headings.get(heading_key(name)) or headings.get(aliases.get(heading_key(name), ""))
    if column is None:
        known = ", ".join(headings.values())
        listing.problems.append(f"`filter`: {listing.origin} has no column {name!r}. Use one of: {known}.")
    elif isinstance(rule, dict):
        _filter_range(listing, column, rule)
    else:
        _filter_values(listing, column, [str(value) for value in as_list(rule)])


def _filter_values(listing: Listing, column: str, values: list[str]) -> None:
    synonyms = COLUMNS.get(column, {}).get("synonyms", YES_NO)

    def key(text: str) -> str | float:
        return value_key(synonyms.get(fold(text), text))

    wanted, known = set(map(key, values)), _values(listing, column)
    if wanted.isdisjoint(map(key, known)):
        listing.problems.append(
            f"`filter`: no subject in {listing.origin} has {column} {' or '.join(values)}. "
            f"Its values include: {', '.join(known[:12])}."
        )
        return
    listing.exclude(
        f"with {column} {' or '.join(values)}",
        lambda s: None if key(s.columns.get(column, "")) in wanted else _filtered(column, s),
    )


def _filter_range(listing: Listing, column: str, rule: Settings) -> None:
    limits = {end: number(str(limit)) for end, limit in rule.items()}
    if not limits or set(limits) - {"min", "max"} or None in limits.values():
        listing.problems.append(f"`filter`: the range for {column} is {rule}. Give `min`, `max` or both, as numbers.")
        return
    if odd := [text for text in _values(listing, column) if number(text) is None or "," in text]:
        listing.problems.append(
            f"`filter`: {column} in {listing.origin} holds {odd[0]!r}, which is not a plain number. "
            "Correct it, or filter by a list of values."
        )
        return
    low, high = limits.get("min"), limits.get("max")

    def outside(subject: Subject) -> str | None:
        value = number(subject.columns.get(column, ""))
        inside = value is not None and (low is None or value >= low) and (high is None or value <= high)
        return None if inside else _filtered(column, subject)

    listing.exclude(f"with {column} {', '.join(f'{end} {limit}' for end, limit in rule.items())}", outside)


def _filtered(column: str, subject: Subject) -> str:
    return f"filtered out: {column} is {subject.columns.get(column) or 'missing'}"


def _label(listing: Listing, cohort: Settings, all_groups: list[str]) -> None:
    control, patients = cohort["control"], as_list(cohort["patient"])
    choices = f"Its groups are: {', '.join(all_groups)}."
    if all(map(is_missing, all_groups)):
        _leave_unlabelled(listing, control)
        return
    if control is None:
        listing.problems.append(f"Set `control` to the control group of {listing.origin}. {choices}")
        return
    if unknown := [name for name in [control, *patients] if value_key(name) not in map(value_key, all_groups)]:
        listing.problems.append(f"{listing.origin} has no group {unknown[0]!r}. Correct the config. {choices}")
        return
    others = [group for group in _values(listing, "group") if value_key(group) != value_key(control)]
    patients = patients or [group for group in others if not is_missing(group)] or (["NA"] if "NA" in others else [])
    if len(patients) > 1 and not cohort["patient"]:
        listing.problems.append(
            f"{listing.origin} has more than two groups. "
            "Name the contrast with `patient`, or mend a misspelt "
            f"group. {choices}"
        )
        return
    if value_key(control) in map(value_key, patients):
        listing.problems.append(f"`control` and `patient` both name {control!r}. Name different groups.")
        return
    labels = {value_key(control): 0} | {value_key(group): 1 for group in patients}
    listing.exclude("in the groups compared", partial(_set_label, labels))


def _leave_unlabelled(listing: Listing, control: str | None) -> None:
    """A cohort without diagnoses can only be scored. But they may stand under another heading."""
    for subject in listing.subjects:
        subject.columns["group"] = ""
    cells = ((name, text) for subject in listing.subjects for name, text in subject.columns.items())
    if control and (column := next((name for name, text in cells if fold(text) == fold(control)), None)):
        listing.problems.append(
            f"{listing.origin} has no groups, but {control!r} stands under {column!r}. "
            f"Set `group_column: {column}`, or remove `control` if there are no diagnoses."
        )


def _set_label(labels: dict[str | float, int], subject: Subject) -> str | None:
    group = subject.columns["group"]
    subject.label = labels.get(value_key(group))
    if subject.label is not None:
        return None
    return "no diagnosis" if is_missing(group) else f"group {group} is not compared"


def limit_motion(listing: Listing, limit: float | None) -> None:
    """Exclude those known to have moved more than the limit."""

    def reason(subject: Subject) -> str | None:
        motion = number(subject.columns.get("motion", ""))
        return f"mean motion of {motion:.3g} mm exceeds {limit} mm" if motion and limit and motion > limit else None

    if limit is not None:
        listing.exclude(f"within {limit} mm of mean motion", reason)
