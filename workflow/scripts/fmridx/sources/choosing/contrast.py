"""Which subjects are patients, and which are controls."""

from functools import partial

from fmridx.sources.listing import Listing, Settings, Subject, as_list
from fmridx.sources.reading.cells import fold, is_missing, value_key


def set_labels(listing: Listing, cohort: Settings, all_groups: list[str]) -> None:
    control, patients = cohort["control"], as_list(cohort["patient"])
    choices = f"Its groups are: {', '.join(all_groups)}."
    if all(map(is_missing, all_groups)):
        _leave_unlabelled(listing, control)
        return
    remaining = {value_key(group) for group in listing.values("group") if not is_missing(group)}
    if patients and remaining <= set(map(value_key, patients)) and (control is None or len(all_groups) == 1):
        listing.exclude("in the groups compared", partial(_set_label, dict.fromkeys(remaining, 1)))
        return
    if control is None and len(remaining) == 1:
        return  # nothing to compare, but a numeric target can be predicted
    if control is None:
        listing.problems.append(f"Set `control` to the control group of {listing.origin}. {choices}")
        return
    if unknown := [name for name in [control, *patients] if value_key(name) not in map(value_key, all_groups)]:
        listing.problems.append(
            f"{listing.origin} has no group {unknown[0]!r}. "
            f"Correct the config, or remove `control` if there are no controls. {choices}"
        )
        return
    others = [group for group in listing.values("group") if value_key(group) != value_key(control)]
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
