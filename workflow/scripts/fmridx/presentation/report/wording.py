"""Numbers and names as the report prints them. A missing number is the empty string."""

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from fmridx.methods.analysis import Analysis, Task
from fmridx.scores.nuisance import title
from fmridx.scores.significance import p_text

METRICS = {"auc": "AUC", "r": "r"}
SCORE, RATE, AMOUNT, COUNT = ".2f", ".0%", ".3g", ",.0f"


def number(value: float, form: str = SCORE) -> str:
    if pd.isna(value):
        return ""
    text = format(value, COUNT if form == AMOUNT and abs(value) >= 1000 else form)
    return re.sub(r"^-(?=[0.%]+$)", "", text).replace("-", "−")


def bounds(row: pd.Series, name: str, form: str = SCORE) -> str:
    low, high = (number(row.get(f"{name}_{end}"), form) for end in ("low", "high"))
    return low and f"{low} to {high}"


def with_bounds(row: pd.Series, name: str, form: str = SCORE) -> str:
    value, interval = number(row.get(name), form), bounds(row, name, form)
    return f"{value} ({interval})" if interval else value


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, ".2g")


def claim_p(row: pd.Series) -> str:
    """The one p-value of a row of the trust table, with the shuffles behind it."""
    return "" if pd.isna(row["p_corrected"]) else p_text(row["p_corrected"], row["shuffles"], row["stopped_early"])


def short_claim_p(row: pd.Series) -> str:
    return re.split(", | from", claim_p(row))[0]


def model(analysis: Analysis) -> str:
    steps = [f"adjusted for {joined(map(title, analysis.adjust))}"] * bool(analysis.adjust)
    return ", ".join([analysis.title, *steps, *["harmonised"] * analysis.harmonise])


def testing(analysis: Analysis) -> str:
    """How, or where, its subjects were held out."""
    return f"trained on {analysis.train}" if analysis.train else analysis.design.title


def roles(task: Task) -> str:
    """Its name in the config, and how it was used."""
    name = "added for comparison" if task.added else task.name
    return " · ".join([name, *["primary"] * task.primary, testing(task.analysis)])


def capital(text: str) -> str:
    """Names such as fALFF keep their spelling."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def joined(words: Iterable[object]) -> str:
    *first, last = [str(word) for word in words] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(values: pd.Series) -> str:
    """The least and the greatest of some numbers."""
    return " to ".join(dict.fromkeys(f"{value:g}" for value in (values.min(), values.max())))


def settings_text(settings: dict[str, Any], prefix: str = "") -> str:
    """Some of the config, as in `denoise.scrub = 0.5, max_motion = 0.2`."""

    def text(key: str, value: Any) -> str:
        if isinstance(value, dict) and value:
            return settings_text(value, f"{key}.")
        return f"{key} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"

    return ", ".join(text(f"{prefix}{key}", value) for key, value in settings.items())
