"""A cohort scored by a model that was frozen elsewhere, and the summary that its lab can send back."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fmridx import __version__
from fmridx.cohort.tables import read_regions
from fmridx.features.store import load_series
from fmridx.files import checksum
from fmridx.folders import STEPS
from fmridx.frozen.header import Header
from fmridx.frozen.model import Newcomers, load_model
from fmridx.methods.analysis import Recipe
from fmridx.methods.feature_sets import Material
from fmridx.predictions.dataset import part_subjects, with_target
from fmridx.predictions.held_out import SELECTIONS, Predicted, prediction_table
from fmridx.predictions.patterns import pattern_table
from fmridx.scores.results import Result
from fmridx.scores.verdict import Verdict
from fmridx.sources.reading.feature_table import read_feature_table


def predict_recipe(recipe: Recipe) -> Predicted:
    analysis, (part,) = recipe.analysis, recipe.parts
    model, subjects = load_model(str(analysis.model)), with_target(part_subjects(part), analysis.target)
    with np.load(str(recipe.digests)) as stored:
        new = Newcomers(subjects, stored["digests"], stored["rows"])
    if recipe.regions:
        regions = read_regions(recipe.regions)
        order = model.header.region_order(regions["name"].tolist(), regions["label"].tolist())
        new = new._replace(scans=load_series(*part.series).reordered(order))
    if analysis.uses(Material.TABLE):
        new = new._replace(table=read_feature_table(analysis.settings["table"], subjects["subject"].tolist()))
    scored = model.score(
        new._replace(described=[f"{STEPS}/scans/{scan}.json" for scan in subjects["scan"]]), analysis.prevalence
    )
    rows = subjects[["subject", "group", "label", "site", "family"]].join(scored).assign(repeat=0, fold=0)
    table = prediction_table(rows, bool(analysis.target), model.card["groups"])
    return Predicted(table, pd.DataFrame(columns=SELECTIONS), pattern_table([], []))


def outside_summary(result: Result, denoising: list[str], verdict: Verdict | None) -> dict[str, Any]:
    """It names no subject. `flags` say where this cohort is unlike the model's training data."""
    path, subjects = Path(str(result.task.analysis.model)).expanduser(), result.subjects
    card, unusual = Header.read(path).card, int(result.predictions["unusual"].sum())
    trs, flags = sorted(set(subjects["tr"].dropna().round(2))), []
    if card["denoising"] and set(denoising) - set(card["denoising"]):
        flags.append(f"The denoising differs. In training: {' '.join(card['denoising'])} Here: {' '.join(denoising)}")
    if card["tr"] and (others := [tr for tr in trs if tr not in card["tr"]]):
        flags.append(f"The model never saw a repetition time of {', '.join(f'{tr:g}' for tr in others)} s.")
    if unusual:
        flags.append(
            f"{unusual} of {len(subjects)} subjects lie far outside the training data, as scans from another pipeline "
            "may. The model's threshold does not hold for them, and their probability is just the prevalence."
        )
    summary: dict[str, Any] = {"model": path.name, "sha256": checksum(path), "card": card, "fmridx": __version__}
    summary |= {"subjects": len(subjects), "sites": subjects["site"].nunique(), "tr": trs, "denoising": denoising}
    summary |= {"data": "simulated" if result.task.simulated else "real", "unusual": unusual, "flags": flags}
    if verdict is None:
        return summary
    scores = {
        name: float(value) for name, value in verdict.row.dropna().items() if isinstance(value, float | np.integer)
    }
    return summary | {
        "scores": scores,
        "outcome": verdict.finding.outcome,
        "verdict": verdict.headline,
        "details": verdict.details,
    }
