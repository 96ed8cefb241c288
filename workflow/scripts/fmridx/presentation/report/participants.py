"""Who was studied, and how they were scanned."""

import pandas as pd

from fmridx.presentation.report.answer import own_name
from fmridx.presentation.report.stored import Cohort
from fmridx.presentation.report.wording import capital, counted, p_value, span
from fmridx.scores.nuisance import ACQUISITION, title
from fmridx.stats import LEVEL

MOST_SITES = 3  # beyond this, the sites get a table of their own
UNITS = {"age": "years", "motion": "mm", "tr": "s", "time_points": "volumes"}


def characteristics(cohort: Cohort) -> pd.DataFrame:
    stored = cohort.cells("participants").set_index("variable")
    stored = stored.drop(index=["site"] * (cohort.sites == 1), errors="ignore")
    if cohort.sites > MOST_SITES:
        stored.loc["site", ["patients", "controls", "everyone"]] = "see below"
    names = [_heading(name) + "\ndescribed only" * (role == "described") for name, role in stored["role"][1:].items()]
    table = pd.DataFrame({"": ["Subjects", *names]}, stored.index)
    if cohort.patients and cohort.controls:
        p = pd.to_numeric(stored["p"])
        for role, name in (("patient", cohort.patients), ("control", cohort.controls)):
            table[": ".join(filter(None, [f"{capital(role)}s", own_name(name, role)]))] = stored[f"{role}s"]
        table["p"] = [p_value(value) + " (differs)" * bool(value < LEVEL) for value in p]
    else:
        table["Everyone"] = stored["everyone"]
    return table.assign(Unknown=stored["missing"].drop("n").replace("0", "")).fillna("")


def by_site(cohort: Cohort) -> pd.DataFrame:
    if cohort.sites <= MOST_SITES:
        return pd.DataFrame()
    subjects = cohort.subjects
    sizes = pd.crosstab(subjects["site"], subjects["group"].replace("", "no diagnosis")).astype(str)
    sizes = sizes.add_prefix("Group: ").rename_axis(index="Site")
    scans = subjects.groupby("site")[["time_points", "tr"]].agg(lambda own: span(own) if own.any() else "")
    return sizes.join(scans.set_axis(["Volumes", "TR (s)"], axis=1)).reset_index(names="Site")


def flow(cohort: Cohort) -> list[str]:
    """How many subjects there were at first, after each step that changed that, and at the end."""
    counts = cohort.cells("counts")
    pooled = counts["step"].str.startswith("from ")
    changed = (counts["subjects"] != counts["subjects"].shift()) | pooled | (counts["step"] == "included")
    return [f"{int(count):,} {step}" for step, count in counts[changed].itertuples(index=False)]


def scans(cohort: Cohort) -> dict[str, str]:
    """What is known of the scans; nothing if the cohort has none."""
    subjects, found, regions = cohort.subjects, cohort.acquisition, len(cohort.cells("regions"))
    if not subjects["time_points"].any():
        return {"Correlation matrices": counted(regions, "region")} if regions else {}
    atlas = {"Regions": f"{regions:,}", "Atlas": found["atlas"] or "not stated"}
    atlas["Space of the atlas"] = found["atlas_space"] or "not stated"
    several = len(found["denoising"]) > 1
    denoising = [one["text"] + f" ({counted(one['subjects'], 'subject')})" * several for one in found["denoising"]]
    return {
        "Volumes": span(subjects["time_points"]),
        "Repetition time": f"{span(subjects['tr'])} s" if subjects["tr"].any() else "not stated",
        "Space of the scans": found["space"] or "not stated",
        **(atlas if regions else {}),
        "Denoising here": " ".join(denoising),
    }


def with_empty_regions(cohort: Cohort) -> pd.DataFrame:
    rows = cohort.cells("subjects")[["subject", "group", "empty_regions"]]
    return rows[rows["empty_regions"] != "0"].set_axis(["Subject", "Group", "Empty regions"], axis=1)


def empty_regions(cohort: Cohort) -> pd.DataFrame:
    coverage = cohort.cells("coverage").reindex(columns=["name", "empty"])
    return coverage[coverage["empty"] != "0"].set_axis(["Region", "Subjects in whom it is empty"], axis=1)


def _heading(column: str) -> str:
    """A column of the user's own keeps its spelling."""
    known = column in [*UNITS, *ACQUISITION, "sex", "site"]
    return capital(title(column)) + (f" ({UNITS[column]})" if column in UNITS else "") if known else column
