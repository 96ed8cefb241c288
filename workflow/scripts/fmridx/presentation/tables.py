"""A table as TSV for programs, and as Markdown and LaTeX for people."""

import re
from pathlib import Path

import pandas as pd

from fmridx.files import write_table, write_text
from fmridx.markdown import markdown

_PERCENT = re.compile(r"(.*_)?(accuracy|sensitivity|specificity|precision|chance|share|share_fdr|rate|agreement)")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "\n": " ",
}


def save_table(stem: Path, table: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None) -> None:
    """`shown` is a more compact layout of the same values, for people."""
    write_table(stem.with_suffix(".tsv"), table)
    text = readable(table if shown is None else shown)
    write_text(stem.with_suffix(".md"), markdown(text, caption))
    write_text(stem.with_suffix(".tex"), latex(text, caption))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """All cells as text. A column's `_low` and `_high`, or its `_margin`, join its own cell; empty columns go."""
    columns = {}
    for name in table:
        if re.fullmatch(r".*_(low|high|margin)", name):
            continue
        cells = [_cell(value, name) for value in table[name]]
        for suffixes, pattern in ((("low", "high"), " ({} to {})"), (("margin",), " ± {}")):
            if f"{name}_{suffixes[0]}" in table:
                extras = table[[f"{name}_{suffix}" for suffix in suffixes]].map(_cell, name=name).to_numpy()
                cells = [cell + pattern.format(*extra) * all(extra) for cell, extra in zip(cells, extras, strict=True)]
        if any(cells) or not cells:
            columns[name.replace("_", " ").replace("auc", "AUC").replace("fdr", "FDR")] = cells
    return pd.DataFrame(columns)


def latex(text: pd.DataFrame, caption: str) -> str:
    escapes = str.maketrans(_LATEX)
    header, *rows = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in [text.columns, *text.to_numpy()]
    )
    opening = [
        r"\begin{table}",
        rf"\caption{{{caption.translate(escapes)}}}",
        rf"\begin{{tabular}}{{{'l' * text.shape[1]}}}",
    ]
    return "\n".join([*opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _cell(value: object, name: str) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if _PERCENT.fullmatch(name):
        return f"{value:.1%}"
    if "auc" in name and not name.endswith("_p"):
        return f"{value:.3f}"
    return f"{value:.0f}" if isinstance(value, int | float) and abs(value) >= 100 else f"{value:.3g}"
