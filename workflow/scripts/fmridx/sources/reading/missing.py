"""The codes by which phenotype tables mark a missing value."""

import re
from collections.abc import Iterable
from typing import Any

from fmridx.sources.reading.cells import number, value_key

NUMERIC_CODES = (-999, -9999, -99999)
USUAL_CODES = (*NUMERIC_CODES, "n/a", "#n/a", "nan")
# Such as 999, -9998, -888, -99 and -999.9, and -9999 as a spreadsheet groups it.
ROUND_CODE = re.compile(r"(-?(9{2,}[6-9]|8{3,}|7{3,}|6{3,})|-(9[7-9]|88|77))([.,](0*|9+))?|-9[.,\s]999")


def without_codes(texts: list[str], own_codes: Iterable[Any] = (), measured: bool = True) -> list[str]:
    """A column, with blanks for its missing values. Unless it is `measured`, 999 may be a name like any other."""
    codes = {value_key(str(code)) for code in (*USUAL_CODES, *own_codes)}
    distinct = set(texts)
    missing = {text for text in distinct if value_key(text) in codes}
    if measured and (suspects := set(filter(ROUND_CODE.fullmatch, distinct - missing))):
        others = [value for text in distinct - missing - suspects if (value := number(text)) is not None]
        missing |= {text for text in suspects if others and _is_far(number(text) or -9999, min(others), max(others))}
    return ["" if text in missing else text for text in texts]


def _is_far(value: float, low: float, high: float) -> bool:
    """Whether a value such as 999 or -99 is on another scale than the rest of its column, and so a code."""
    return abs(value) > 4 * max(abs(low), abs(high)) or value < 0 <= low
