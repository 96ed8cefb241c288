"""One HTML file that holds everything and opens offline."""

import base64
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fmridx.bundle import WORKFLOW
from fmridx.cohort.tables import read_cells
from fmridx.files import read_table
from fmridx.methods.analysis import Task
from fmridx.presentation.published import Sites, published_accuracy
from fmridx.presentation.tables import readable
from fmridx.stats import LEVEL

PACKAGES = ["numpy", "scipy", "scikit-learn", "numba", "pandas", "nibabel", "nilearn", "matplotlib"]
ANALYSIS = ["analysis", "features", "classifier", "protocol", "train", "n"]
PERMUTATIONS = ["permutation_auc", "shuffles", "p", "p_corrected"]
EDGE_TESTS = ["effect_size", "p", "p_fdr", "p_permutation", "unadjusted_effect_size", "unadjusted_p_fdr"]
EDGES = ["feature", "source", "target", *EDGE_TESTS, "selection_rate", "direction_agreement"]
MOST_EDGES = 8


def render(
    results: Path,
    config: dict[str, Any],
    sections: dict[str, Any],
    planted: dict[str, pd.DataFrame],
    code: str,
    tasks: list[Task],
) -> str:
    """`sections` names what this study made: its cohorts with edges, its papers and its LLE maps."""
    sites: Sites = {name: cohort["published"] for name, cohort in config["cohorts"].items()}
    trust = published_accuracy(read_table(results / "tables/trust.tsv"), sites)
    by_site = read_table(results / "tables/sites.tsv")
    cohorts = [
        verdict
        | _cohort(results, name, trust[trust["cohort"] == name], by_site[by_site["cohort"] == name])
        | (_biomarkers(results / "biomarkers" / name, planted.get(name)) if name in sections["edges"] else {})
        for verdict in read_cells(results / "tables/verdicts.tsv").to_dict("records")
        for name in [verdict["cohort"]]
    ]
    environment = Environment(loader=FileSystemLoader(WORKFLOW / "report"), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"readable": readable, "picture": _picture}
    return environment.get_template("report.html").render(
        results=results,
        cohorts=cohorts,
        trust=trust,
        sentences=dict.fromkeys(sentence for task in tasks for sentence in task.analysis.sentences),
        config=config,
        sections=sections,
        read_table=read_table,
        config_text=re.sub(r"://[^/\s]+@", "://", yaml.safe_dump(config, sort_keys=False, allow_unicode=True)),
        versions={"fmridx code": code, "Python": platform.python_version()}
        | {name: version(name) for name in PACKAGES},
    )


def _cohort(results: Path, name: str, trust: pd.DataFrame, by_site: pd.DataFrame) -> dict[str, Any]:
    tables = ("subjects", "participants", "counts", "excluded", "inputs")
    section: dict[str, Any] = {table: read_cells(results / "cohorts" / name / f"{table}.tsv") for table in tables}
    section["participants"]["p"] = pd.to_numeric(section["participants"]["p"])
    tested, compared = trust.dropna(subset=["auc_gain", "p"], how="all"), trust.dropna(subset="published_accuracy")
    folders = results / "figures" / name, results / "biomarkers" / name / "figures"
    return section | {
        "figures": {path.stem: path for folder in folders for path in folder.glob("*.png")},
        "scores": trust[[*ANALYSIS, *_bounded("balanced_accuracy"), *_bounded("auc"), "sensitivity", "specificity"]],
        "tests": tested[["analysis", *_bounded("auc_gain"), "auc_gain_p", *PERMUTATIONS]],
        "published": compared[["analysis", "protocol", "train", "chance", *_bounded("accuracy"), "published_accuracy"]],
        "by_site": by_site[["analysis", "site", "patients", "controls", "balanced_accuracy", "auc"]],
    }


def _biomarkers(folder: Path, planted: pd.DataFrame | None) -> dict[str, Any]:
    edges = read_table(folder / "edges.tsv")
    passing = (edges[["p_fdr", "p_permutation", "unadjusted_p_fdr"]] < LEVEL).groupby(edges["feature"]).sum()
    section = {
        "edges": edges.groupby("feature").head(MOST_EDGES)[EDGES],
        "passing": passing.add_suffix(" < 0.05").reset_index(),
    }
    if not (edges["feature"] == "causal_direct").any():
        return section
    section["confounders"] = read_table(folder / "confounders.tsv", text=["regions"])
    if planted is not None:
        recovered = planted.merge(edges[edges["feature"] == "causal_direct"], how="left")
        graph = read_table(folder / "graph.tsv").assign(in_graph=True)
        recovered["direction_found"] = planted.merge(graph, how="left")["in_graph"].notna()
        section["planted"] = recovered[
            [*planted.columns, "effect_size", "p_permutation", "direction_found", "selection_rate"]
        ]
    return section


def _bounded(metric: str) -> list[str]:
    return [metric, f"{metric}_low", f"{metric}_high"]


def _picture(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
