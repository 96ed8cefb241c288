"""Lining up the regions of DataFrames by their column names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fmridx.errors import InputError

SHOWN = 5  # names in a message


def default_names(count: int) -> list[str]:
    """For regions that nothing names."""
    return [f"Region {number}" for number in range(1, count + 1)]


def match_regions(series: Sequence[ArrayLike], names: Sequence[str] | None) -> tuple[list[np.ndarray], list[str]]:
    """(time, region) arrays with their regions in one order, and the regions' names, or none if nothing has any.

    `names` are a fitted model's regions; `None` takes the first DataFrame's. Arrays are read by position. So are
    DataFrames for a model without names, and their columns must then agree.
    """
    headers = {i: [str(name) for name in one.columns] for i, one in enumerate(series) if hasattr(one, "columns")}
    wanted = list(names) if names else next(iter(headers.values()), [])
    by_position = names is not None and not names
    arrays, problems = [], []
    for i, one in enumerate(series):
        try:
            array = np.asarray(one, dtype=float)
        except (TypeError, ValueError) as error:
            problems.append(f"Series {i} is not a table of numbers ({error}). Keep only the regions' columns.")
            continue
        if (header := headers.get(i, wanted)) == wanted:
            arrays.append(array)
        elif fault := _fault(header, wanted, by_position):
            problems.append(f"Series {i} {fault}")
        else:
            arrays.append(array[:, np.argsort(header)[np.argsort(np.argsort(wanted))]])
    if problems:
        raise InputError(*problems)
    return arrays, wanted


def _fault(header: list[str], wanted: list[str], by_position: bool) -> str | None:
    """Why a different `header` cannot be put in the order of `wanted`."""
    if by_position:
        return "has other columns than the first DataFrame, and the model has no names to match. Order them as fitted."
    differences = [
        f"{verb} {', '.join(map(repr, odd[:SHOWN]))}" + (f" and {len(odd) - SHOWN} more" if len(odd) > SHOWN else "")
        for verb, these, those in (("lacks the regions", wanted, header), ("has the unknown columns", header, wanted))
        if (odd := sorted(set(these) - set(those)))
    ]
    if differences:
        return f"{', and '.join(differences)}. Use one atlas, or pass arrays to match regions by position."
    if max(len(header), len(wanted)) > len(set(wanted)):
        return "cannot be matched, because some regions share a name. Give each its own."
    return None
