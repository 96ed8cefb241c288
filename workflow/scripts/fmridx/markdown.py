"""A table of text as Markdown, in which the text stays text."""

import re

import pandas as pd


def markdown(text: pd.DataFrame, caption: str) -> str:
    def escape(cell: str) -> str:
        return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", cell).replace("\n", " ")

    rows = [map(escape, text.columns), ["---"] * text.shape[1], *(map(escape, row) for row in text.to_numpy())]
    return escape(caption) + "\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
