"""How region series and what comes of them lie on disk."""

from types import SimpleNamespace

import numpy as np

from fmridx.files import PathLike, whole
from fmridx.series import SeriesSet


def save_arrays(path: PathLike, arrays: dict[str, np.ndarray]) -> None:
    with whole(path) as partial:
        np.savez(partial, allow_pickle=False, **arrays)


def save_array(path: PathLike, array: np.ndarray) -> None:
    with whole(path) as partial, partial.open("wb") as stream:
        # Given a real file, NumPy writes from C, and misses a disk that fills during the last block.
        np.save(SimpleNamespace(write=stream.write), array)


def save_series(path: PathLike, scans: SeriesSet) -> None:
    lengths = np.array([len(one) for one in scans.series])
    values, times = np.concatenate(scans.series), np.concatenate(scans.times or list(map(np.arange, lengths)))
    save_arrays(path, {"values": values, "lengths": lengths, "trs": np.array(scans.trs, float), "times": times})


def load_series(*paths: PathLike) -> SeriesSet:
    """The subjects of all the files, in order."""
    scans = SeriesSet([], [])
    for path in paths:
        with np.load(path) as stored:
            starts = np.cumsum(stored["lengths"])[:-1]
            scans.series.extend(np.split(stored["values"], starts))
            scans.times.extend(np.split(stored["times"], starts))
            scans.trs.extend(stored["trs"].tolist())
    return scans


def load_by_subject(*paths: PathLike) -> dict[str, np.ndarray]:
    """Arrays whose first axis is the subject, joined over the files."""
    parts = [dict(np.load(path)) for path in paths]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
