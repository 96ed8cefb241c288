"""What differs between the groups, and what the models use."""

from typing import NamedTuple

import pandas as pd

from fmridx.methods.analysis import Task
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.presentation.report.stored import Cohort
from fmridx.presentation.report.wording import COUNT, RATE, capital, counted, number, p_value
from fmridx.stats import LEVEL

EDGES = {"causal_direct": "direct influence", "correlation": "correlation"}
CAVEATS = {
    "causal_direct": "Noisier scans in one group, or an unmeasured common cause, can also show as changed influences.",
    "components": "A set's p says nothing of any one of its edges.",
}
STRONGEST = 10


class Tested(NamedTuple):
    """One family of group tests. Only what passed is listed."""

    title: str
    sentence: str
    found: pd.DataFrame
    figure: str  # its name, if there is one
    file: str  # the whole table, within the cohort's biomarkers

    @property
    def caveat(self) -> str:
        return CAVEATS.get(self.figure, "")


def group_tests(cohort: Cohort) -> list[Tested]:
    """Those that found something come first."""
    edges = cohort.biomarkers("edges")
    families = [
        _edges(edges[edges["feature"] == name], name) for name in EDGES if name in set(edges.get("feature", []))
    ]
    if len(networks := cohort.biomarkers("networks")):
        families.append(_networks(networks))
    if cohort.biomarker_file("components.tsv"):
        families.append(_components(cohort.biomarkers("components")))
    maps = [name for name in FEATURE_SETS if cohort.biomarker_file(f"{name}_clusters.tsv")]
    families += [_clusters(cohort.biomarkers(f"{name}_clusters"), name) for name in maps]
    return sorted(families, key=lambda family: family.found.empty)


def planted(cohort: Cohort, truth: pd.DataFrame) -> pd.DataFrame:
    """A simulation's changed influences, beside what the tests made of them."""
    edges = cohort.biomarkers("edges")
    if truth.empty or edges.empty or (influences := edges[edges["feature"] == "causal_direct"]).empty:
        return pd.DataFrame()
    rows = truth.merge(influences, how="left")
    return pd.DataFrame(
        {
            "Influence": rows["source"] + " → " + rows["target"],
            "Planted change": [number(change, "+.2f") for change in rows["planted_change"]],
            "Cohen's d": [number(d, "+.2f") for d in rows["effect_size"]],
            "Found": rows["finding"].map({"influence": "yes", "pair": "the pair, with no direction"}).fillna("no"),
        }
    )


def patterns(cohort: Cohort) -> list[tuple[Task, pd.DataFrame]]:
    """For each model that beat chance, the features that go most with its score."""
    found = [(task, _pattern(cohort, task)) for task in cohort.beating_chance]
    return sorted(((task, rows) for task, rows in found if len(rows)), key=lambda pair: not pair[0].primary)


def _pattern(cohort: Cohort, task: Task) -> pd.DataFrame:
    rows = cohort.biomarkers(f"{task.name}/pattern").head(STRONGEST)
    if rows.empty:
        return rows
    titles = [FEATURE_SETS[name].title if name in FEATURE_SETS else name for name in rows["feature"]]
    return pd.DataFrame(
        {
            "Feature": [_feature(*ends) for ends in rows[["feature", "source", "target"]].to_numpy()],
            "Kind": titles if len(set(titles)) > 1 else "",
            "Correlation with the score": [number(value, "+.2f") for value in rows["pattern"]],
            "Stability": [number(value, RATE) for value in rows["stability"]],
        }
    )


def volume_regions(cohort: Cohort, task: Task) -> pd.DataFrame:
    """Where the volumes that a model chose differ most."""
    rows = cohort.biomarkers(f"{task.name}/regions")
    if rows.empty:
        return rows
    rows = rows[rows["share"] > 0].nlargest(STRONGEST, "share")
    shares = [number(share, RATE) for share in rows["share"]]
    return pd.DataFrame({"Region": rows["region"], "Atlas": rows["atlas"], "Voxels that differ": shares})


def _feature(name: str, source: str, target: str) -> str:
    directed = name in FEATURE_SETS and FEATURE_SETS[name].made_from is Material.CAUSAL
    return (" → " if directed else " – ").join(dict.fromkeys(filter(None, [source, target])))


def _edges(edges: pd.DataFrame, feature: str) -> Tested:
    found, noun = edges.dropna(subset="finding"), EDGES[feature]
    unadjusted = (edges["unadjusted_p_fdr"] < LEVEL).sum()
    sentence = _passing(len(found), counted(len(edges), noun), f"a false discovery rate of {LEVEL}")
    if unadjusted > len(found):
        sentence += f" Without adjustment, {unadjusted:,} would."
    directed = found["finding"] == "influence"
    table = pd.DataFrame(
        {
            "Regions": found["source"] + directed.map({True: " → ", False: " – "}).astype(str) + found["target"],
            "Direction": directed.map({True: "stable", False: "unclear"}) if feature != "correlation" else "",
            "Cohen's d": [number(d, "+.2f") for d in found["effect_size"]],
            "p (FDR)": [p_value(p) for p in found["p_fdr"].where(found["p_fdr"] < LEVEL, found["pair_p_fdr"])],
        }
    )
    return Tested(capital(f"{noun}s"), sentence, table, feature, "edges.tsv")


def _networks(networks: pd.DataFrame) -> Tested:
    found = networks[networks["p_permutation"] <= LEVEL].sort_values("p")
    table = _family_wise(found, {"Networks": found["network_a"] + " – " + found["network_b"]})
    sentence = _passing(len(found), f"{len(networks)} pairs of networks")
    return Tested("Networks", sentence, table, "networks", "networks.tsv")


def _components(components: pd.DataFrame) -> Tested:
    found = components[components["p_permutation"] <= LEVEL]
    columns = {"In patients": found["change"], "Edges": found["edges"].astype(str), "Regions": found["regions"]}
    sentence = _found(len(found), "connected set")
    return Tested(
        "Connected sets of correlations", sentence, _family_wise(found, columns), "components", "components.tsv"
    )


def _clusters(found: pd.DataFrame, measure: str) -> Tested:
    peaks = [", ".join(number(mm, COUNT) for mm in place) for place in found[list("xyz")].to_numpy()]
    table = _family_wise(
        found, {"Peak (mm)": peaks, "In patients": found["change"], "Voxels": found["voxels"].map(str)}
    )
    title = capital(FEATURE_SETS[measure].title)
    return Tested(title, _found(len(found), "cluster"), table, measure, f"{measure}_clusters.tsv")


def _family_wise(found: pd.DataFrame, columns: dict[str, object]) -> pd.DataFrame:
    effects = {"Cohen's d": [number(d, "+.2f") for d in found["effect_size"]]} if "effect_size" in found else {}
    p = [number(value, ".2g") for value in found["p_permutation"]]
    return pd.DataFrame(columns | effects | {"p (family-wise)": p})


def _passing(count: int, tested: str, level: str = f"a family-wise p of {LEVEL}") -> str:
    return f"{f'{count:,}' if count else 'None'} of {tested} differ{'s' * (count < 2)}, at {level}."


def _found(count: int, noun: str) -> str:
    return (
        f"{counted(count, noun) if count else f'No {noun}'} differ{'s' * (count < 2)}, at a family-wise p of {LEVEL}."
    )
