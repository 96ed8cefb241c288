"""Whether a result survives other choices, and how it grows with the training set."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.splits import splits
from fmridx.predictions.subsets import learning_subsets, motion_subsets, subset_predictions
from fmridx.scores.intervals import Spread
from fmridx.scores.metrics import bounded
from fmridx.scores.results import Result
from fmridx.scores.scored import CHANCE, Scored
from fmridx.scores.tables import trust_table
from fmridx.scores.verdict import Verdict
from fmridx.stats import LEVEL

Row = dict[str, Any]
SCORES = [f"{metric}{end}" for metric in CHANCE for end in ("", "_low", "_high")]
VARIANTS = ["cohort", "analysis", "variant", "n", *SCORES, "p", "outcome", "overturns"]
VARIANTS += ["motion_limit", "random_mean", "random_low", "random_high"]
LEARNING = ["cohort", "analysis", "training_size", *SCORES]
LEAST_LEFT = 10  # subjects, for the low-motion variant


def subset_scores(analysis: Analysis, data: Dataset, low_motion: bool, learning: bool) -> Row:
    """The low-motion variant beside random subsets of its size, and the learning curve below the full size."""
    rng, (random_draws, curve_draws) = (
        np.random.default_rng(analysis.seed),
        (12, 3) if analysis.learner.batched else (5, 1),
    )
    subsets = motion_subsets(data.subjects, random_draws, rng) * (low_motion and analysis.target != "motion")
    subsets += learning_subsets(data.subjects, curve_draws, rng) * learning
    tables = pd.Series(subset_predictions(analysis, data, subsets), dtype=object)
    kinds = pd.DataFrame([subset[:2] for subset in subsets], columns=["kind", "setting"])

    def scored(draws: Any) -> Scored:
        stacked = pd.concat([table.assign(repeat=draw) for draw, table in enumerate(draws)])
        return Scored.of(stacked, bool(analysis.target), analysis.cross_validated)

    curve = [
        {"training_size": round(np.mean([table["trained_on"].iloc[0] for table in draws]))} | _scores(one)
        for _, draws in tables[kinds["kind"] == "learning"].groupby(kinds["setting"])
        if (one := scored(draws)).comparable and one.scores.any()
    ]
    moved = [scored([table]) for table in tables[kinds["kind"] != "learning"]]
    found = {"learning": curve, "training_size": np.mean([s.train.sum() for s in splits(analysis, data.subjects, 0)])}
    if not moved or len(moved[0].labels) < LEAST_LEFT or not moved[0].comparable:
        return found
    random = pd.Series([one.value for one in moved[1:]]).dropna()
    margin = stdtrit(len(random) - 1, 1 - LEVEL / 2) * random.std() * np.sqrt(1 + 1 / len(random))
    beside = {
        "random_mean": random.mean(),
        "random_low": max(random.mean() - margin, 2 * CHANCE[moved[0].metric] - 1),
        "random_high": min(random.mean() + margin, 1),
    }
    return found | {"low_motion": [{"motion_limit": subsets[0].setting} | _scores(moved[0]) | beside]}


def variant_rows(main: Result, variants: list[Result], low_motion: list[Row]) -> list[Row]:
    """The main analysis and each variant of it, all judged by their uncorrected tests.

    A named variant overturns it if only one of the two separates. Leaving out those who move does so if the score
    then could be chance, and falls below what leaving out as many at random gives.
    """
    metric, outcome = main.scored.metric, own_outcome(main)
    separates = outcome == "separates"
    rows = [{"variant": "main", "outcome": outcome, "p": main.test.get("p"), "overturns": False} | main.summary]
    for result in variants:
        own, name = own_outcome(result), result.task.varies.variant if result.task.varies else ""
        if result.predictions["score"].equals(main.predictions["score"]) and own == outcome:
            own = "unchanged"
        overturns = {own, outcome}.isdisjoint({"untested", "unchanged"}) and (own == "separates") != separates
        rows.append(
            {"variant": name, "outcome": own, "p": result.test.get("p"), "overturns": overturns} | result.summary
        )
    for row in low_motion:
        fell = row[f"{metric}_low"] <= CHANCE[metric] and row[metric] < row["random_low"]
        rows.append({"variant": "low motion", "overturns": separates and fell} | row)
    return [row | {key: main.summary[key] for key in ("cohort", "analysis", "target")} for row in rows]


def learning_rows(main: Result, curve: list[Row], training_size: float) -> list[Row]:
    """The curve ends at the main analysis, and is not extrapolated."""
    rows = [*curve, main.summary | {"training_size": round(training_size)}] if curve else []
    return [row | {"cohort": main.task.cohort, "analysis": main.task.name} for row in rows]


def own_outcome(result: Result) -> str:
    """What the analysis would show as a study's only one."""
    return Verdict.of(trust_table([result]), [result]).finding.outcome


def _scores(scored: Scored) -> Row:
    return {"n": len(scored.labels)} | bounded(scored.metric, scored.value, Spread(scored).interval())
