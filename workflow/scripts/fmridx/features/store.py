"""How region series and what comes of them lie on disk."""

from collections.abc import Sequence

import numpy as np

from fmridx.files import PathLike, whole


def save_arrays(path: PathLike, arrays: dict[str, np.ndarray]) -> None:
    with whole(path) as partial:
        np.savez(partial, allow_pickle=False, **arrays)


def save_array(path: PathLike, array: np.ndarray) -> None:
    with whole(path) as partial:
        np.save(partial, array)


def save_series(path: PathLike, series: list[np.ndarray], trs: Sequence[float]) -> None:
    lengths = np.array([len(one) for one in series])
    save_arrays(path, {"values": np.concatenate(series), "lengths": lengths, "trs": np.array(trs, float)})


def load_series(*paths: PathLike) -> tuple[list[np.ndarray], list[float]]:
    """Each subject's (time, region) series and TR, of all the files in order."""
    series, trs = [], []
    for path in paths:
        with np.load(path) as stored:
            series += np.split(stored["values"], np.cumsum(stored["lengths"])[:-1])
            trs += stored["trs"].tolist()
    return series, trs


def load_by_subject(*paths: PathLike) -> dict[str, np.ndarray]:
    """Arrays whose first axis is the subject, joined over the files."""
    parts = [dict(np.load(path)) for path in paths]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
