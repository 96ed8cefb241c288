"""What the text in one cell means."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "n.a.", "null", "none", "-", "--", "–", "—", ".", "?"})
NUMBER = re.compile(r"[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-]?[0-9]+)?")


def fold(text: str) -> str:
    """The form in which names are compared: without letter case or stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def heading_key(text: str) -> str:
    return re.sub(r"[\s_\-]+", "_", fold(text))


def find_heading(name: str, headings: Iterable[str]) -> str | None:
    """The heading that is spelled so, or else the one that differs only in case or spacing."""
    alike = sorted(heading for heading in headings if heading_key(heading) == heading_key(name))
    return name if name in alike else next(iter(alike), None)


def bare(text: str) -> str:
    """Only the letters and digits, so that `Age (years)`, `age_years` and `AgeYears` are one heading."""
    return re.sub(r"[\W_]+", "", fold(text))


def subject_key(text: str) -> str:
    """The form in which IDs are compared: `sub-007`, `007`, `7` and `7.0` are one subject."""
    key = re.sub(r"^'?(sub[-_])?", "", fold(text))
    digits = re.fullmatch(r"0*([0-9]+)(\.0)?", key)
    return digits[1] if digits else key


def natural(text: str) -> list[str | int]:
    """A sort key under which `run2` comes before `run10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", text))]


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def number(text: str) -> float | None:
    """The value of a number with a decimal point or comma; None for anything else."""
    return float(text.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(text) else None


def plain_numbers(texts: list[str]) -> list[str] | None:
    """A column of numbers with decimal points, no thousands separators and blanks where missing.

    None if it is text, or if it does not show whether `1,234` is about one or about a thousand.
    """
    texts = ["" if is_missing(text) else re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text) for text in texts]
    for group, decimal in (",.", ".,"):
        grouped = rf"[+\-−]?[1-9]\d{{0,2}}\{group}\d{{3}}((\{group}\d{{3}})+|(\{group}\d{{3}})*\{decimal}\d+)"
        if any(re.fullmatch(grouped, text) for text in texts):
            texts = [re.sub(rf"\{group}(?=\d{{3}}\b)", "", text) for text in texts]
    commas = [text for text in texts if "," in text]
    unsure = all(re.fullmatch(r"[+\-−]?[1-9]\d{0,2},\d{3}", text) for text in commas)
    if commas and (unsure or any("." in text for text in texts)):
        return None
    if not any(texts) or any(text and number(text) is None for text in texts):
        return None
    return [text.replace(",", ".").replace("−", "-") for text in texts]


def value_key(text: str) -> str | float:
    """The form in which values are compared: `1` is `1.0`, and `Control` is `control`."""
    value = number(text)
    return fold(text) if value is None else value


def is_formula(text: str) -> bool:
    return text.startswith(("=", "+", "-", "@")) and len(text.strip("+-")) > 0 and number(text) is None


def formula_problem(where: str, text: str) -> str:
    return f"{where}: a spreadsheet would run {text!r} as a formula. Remove its leading {text[0]!r}."
