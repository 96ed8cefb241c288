"""The split into training and held-out subjects. Families stay together."""

from collections import Counter, defaultdict

from fmridx.sources.choosing.selection import lottery
from fmridx.sources.listing import Listing, Settings, Subject

HELD_SHARE = 0.3
SIDES = {1: "patients", 0: "controls"}


def families(subjects: list[Subject]) -> dict[str, list[Subject]]:
    by_name = defaultdict(list)
    for subject in subjects:
        by_name[subject.columns["family"]].append(subject)
    return by_name


def split_families(subjects: list[Subject]) -> dict[str, list[Subject]]:
    """The families that have members both in training and held out."""
    return {
        name: family
        for name, family in families(subjects).items()
        if {"train", "holdout"} <= {subject.columns.get("partition") for subject in family}
    }


def partition(listing: Listing, sizes: Settings | None, seed: int) -> None:
    """Fill the `partition` column: by the given sizes, else as the sheet has it, else by share."""
    by_name = families(listing.subjects)
    drawn = [by_name[name] for name in sorted(by_name, key=lambda name: lottery(seed, name))]
    if sizes:
        _split_by_size(listing, drawn, sizes)
    elif any(subject.columns.get("partition") for subject in listing.subjects):
        for subject in listing.subjects:
            subject.columns["partition"] = subject.columns.get("partition") or "unused"
        listing.problems += [
            f"{listing.origin}: "
            f"family {name} ({', '.join(subject.id for subject in family)}) is on both sides of "
            "`partition`. Put a family on one side."
            for name, family in split_families(listing.subjects).items()
        ]
    else:
        _split_by_share(drawn)


def _assign(family: list[Subject], part: str) -> None:
    for subject in family:
        subject.columns["partition"] = part


def _split_by_share(drawn: list[list[Subject]]) -> None:
    """Go through each group site by site, holding a family out whenever the group's share falls behind."""
    due: defaultdict[int | None, float] = defaultdict(float)
    for family in sorted(drawn, key=lambda family: family[0].columns["site"]):
        labels = [subject.label for subject in family]
        for label in labels:
            due[label] += HELD_SHARE
        held = sum(due[label] for label in set(labels)) >= len(family) / 2 - 1e-9
        for label in labels:
            due[label] -= held
        _assign(family, "holdout" if held else "train")


def _split_by_size(listing: Listing, drawn: list[list[Subject]], sizes: Settings) -> None:
    wanted = {
        part: Counter({label: sizes[key][side] for label, side in SIDES.items()})
        for part, key in (("train", "train"), ("holdout", "test"))
    }
    places = {part: counts.copy() for part, counts in wanted.items()}
    for family in drawn:
        needs: Counter = Counter(subject.label for subject in family)
        part = next((part for part in places if needs <= places[part]), "unused")
        if part in places:
            places[part] -= needs
        _assign(family, part)
    for label, side in SIDES.items():
        found = {part: wanted[part][label] - places[part][label] for part in places}
        if places["train"][label] or not found["holdout"]:
            listing.problems.append(
                f"{listing.origin} has {sum(found.values())} {side} for the split, too few to train on "
                f"{wanted['train'][label]} and hold some out. Lower `holdout.train.{side}`."
            )
        elif places["holdout"][label]:
            listing.counts.append((f"{side} held out, of {wanted['holdout'][label]} asked for", found["holdout"]))
