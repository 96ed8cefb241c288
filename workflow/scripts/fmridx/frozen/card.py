"""A frozen model's card: what it predicts, from whom it learnt, and how well it did."""

from typing import Any

import pandas as pd

from fmridx import __version__
from fmridx.markdown import markdown
from fmridx.methods.analysis import Analysis
from fmridx.predictions.held_out import group_names
from fmridx.scores.verdict import Verdict


def make_card(
    analysis: Analysis, subjects: pd.DataFrame, reads: str, denoising: list[str], verdict: Verdict | None
) -> dict[str, Any]:
    """`subjects` trained the model, and `reads` describes its regions or mask. Nothing here is one subject's own."""
    groups, known = group_names(subjects), subjects.reindex(columns=["age", "sex", "tr", "simulated"])
    sample = [f"{len(subjects)} {'simulated ' * bool(known['simulated'].eq(True).any())}subjects"]
    sample.append(f"{subjects['site'].nunique()} site{'s' * (subjects['site'].nunique() > 1)}")
    if not analysis.target:
        sample += [f"{(subjects['label'] == label).sum()} {groups[label]}" for label in (1, 0)]
    if known["age"].nunique() > 2:
        sample.append(f"age {known['age'].mean():.1f} ± {known['age'].std():.1f}")
    sample += [f"{count} {sex}" for sex, count in known["sex"].value_counts().items() if sex]
    stored = "Apart from digests by which the training scans are recognised, nothing is stored of any one subject."
    if analysis.classifier == "forward_svm":
        stored = "It holds its support vectors, which are some training subjects' values of the few selected features, "
        stored += "and digests by which the training scans are recognised. Nothing else is stored of any one subject."
    return {
        "predicts": analysis.target or f"{groups[1]} against {groups[0]}",
        "groups": [] if analysis.target else groups,
        "method": analysis.title,
        "training_sample": "; ".join(sample),
        "reads": reads,
        "tr": sorted(set(known["tr"].dropna().astype(float).round(2))),
        "denoising": denoising,
        "score": verdict.score_sentence if verdict and verdict.confounds else "It has no held-out score.",
        "outcome": verdict.finding.outcome if verdict else "unscored",
        "verdict": verdict.headline if verdict else "There is no verdict.",
        "privacy": stored,
        "fmridx": __version__,
    }


def card_rows(card: dict[str, Any]) -> dict[str, str]:
    """For people, by heading."""
    return {
        "Predicts": card["predicts"],
        "Method": card["method"],
        "Training sample": card["training_sample"],
        "Reads": card["reads"],
        "TR": ", ".join(f"{tr:g} s" for tr in card["tr"]) or "Unknown",
        "Denoising": " ".join(card["denoising"]) or "Unknown",
        "Honest score": card["score"],
        "Verdict": card["verdict"],
        "Privacy": card["privacy"],
        "Made by": f"fmridx {card['fmridx']}",
    }


def card_text(card: dict[str, Any]) -> str:
    """As Markdown."""
    caption = "A frozen fmridx model. It is a research tool and not a medical device."
    return markdown(pd.DataFrame(card_rows(card).items(), columns=["Item", "Value"]), caption)
