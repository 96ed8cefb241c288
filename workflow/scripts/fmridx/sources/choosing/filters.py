"""A cohort's `filter`: values or a range of any column."""

from typing import Any

from fmridx.sources.listing import Listing, Settings, Subject, as_list
from fmridx.sources.reading.cells import fold, heading_key, number, value_key
from fmridx.sources.reading.participants import COLUMNS

YES_NO = {"yes": "true", "y": "true", "no": "false", "n": "false"}  # YAML reads a bare `no` as false


def apply_filter(listing: Listing, name: str, rule: Any) -> None:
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

    wanted, known = set(map(key, values)), listing.values(column)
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
    if odd := [text for text in listing.values(column) if number(text) is None or "," in text]:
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
