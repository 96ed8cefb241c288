"""The regressors and motion in a run's confounds file."""

import re
from pathlib import Path

import numpy as np

from fmridx.errors import InputError
from fmridx.sources.listing import Settings
from fmridx.sources.reading.cells import heading_key
from fmridx.sources.reading.matrices import Matrix, read_matrix
from fmridx.sources.reading.sidecars import read_sidecar, sidecar_of

# What fMRIPrep, its versions before 1.2, and NIAK (COBRE) call each column.
MOTION = [f"trans_{axis}|{axis}|motion_t{axis}" for axis in "xyz"] + [f"rot_?{axis}|motion_r{axis}" for axis in "xyz"]
TISSUES = ["white_?matter|wm_avg", "csf|vent_avg"]
COMPCOR = r"a_?comp_?cor_?\d+|compcor[\d._]*"
COSINES = r"cosine_?\d+|slow_drift[\d._]*"
GLOBAL = "global_?signal|global_signal_pca"
DISPLACEMENT = "framewise_?displacement|fd"
UNSTEADY = r"non_?steady_?state_?outlier_?\d+"
COMPONENTS = 5
COSINES_REACH = 1 / 128  # Hz. CompCor was computed without the slower drifts, so it cannot remove them


class Confounds:
    """A confounds file, or the lack of one, for a run of `length` volumes."""

    def __init__(self, path: str | None, length: int) -> None:
        self.path, self.length = path, length
        self.values, names = read_matrix(path) if path else Matrix(np.empty((length, 0)), None)
        self.names = list(map(heading_key, names or [""] * self.values.shape[1]))
        self.from_niak = "motion_tx" in self.names
        self.names_motion = all(map(self._find, MOTION))

    def mean_displacement(self) -> float | None:
        known = (displacement := self._displacement())[np.isfinite(displacement)]
        return float(known.mean()) if known.size else None

    def dropped(self, scrub: float | None) -> np.ndarray:
        """(time,) bool: the volumes that are not yet in steady state, or that scrubbing removes."""
        if len(self.values) != self.length:
            raise InputError(
                f"{self.path} has {len(self.values)} rows for {self.length} volumes. Give one row a volume."
            )
        dropped = np.nansum(self.values[:, self._find(UNSTEADY)], axis=1) > 0
        if scrub is None:
            return dropped
        if np.isfinite(displacement := self._displacement()).any():
            return dropped | (displacement > scrub)
        if flags := self._find("scrub"):
            return dropped | (self.values[:, flags[0]] > 0)
        raise InputError(f"{self._lack('framewise_displacement')} Or set `denoise: {{scrub: null}}`.")

    def regressors(self, settings: Settings, kept: np.ndarray) -> np.ndarray:
        """(kept time, k): the strategy's regressors, without the global signal."""
        strategy = settings["strategy"]
        if strategy == "none":
            return np.empty((len(kept), 0))
        if strategy == "all":
            return self._everything(kept)
        motion = self._complete([self._need(pattern)[0] for pattern in MOTION], np.arange(self.length))
        change = np.diff(motion, axis=0)
        change = np.vstack([change[:1], change])  # as in nilearn, the first row repeats the second
        others = [self._need(pattern)[0] for pattern in TISSUES] if strategy == "simple" else []
        if strategy == "compcor":
            others = self._need(self._compcor())[:COMPONENTS]
            others += self._find(COSINES) if settings["high_pass"] < COSINES_REACH else []
        return np.hstack([np.hstack([motion, change, motion**2, change**2])[kept], self._complete(others, kept)])

    def global_signal(self, kept: np.ndarray, mean_signal: np.ndarray) -> np.ndarray:
        """At the kept volumes: the file's own if it has a whole one, and otherwise the scan's mean."""
        own = self.values[kept][:, self._find(GLOBAL)]
        return own[:, 0] if own.size and np.isfinite(own).all() else mean_signal[kept]

    def _displacement(self) -> np.ndarray:
        """The move into each volume, or NaN. NIAK gives the move out of it."""
        if not (found := self._find(DISPLACEMENT)):
            return np.full(len(self.values), np.nan)
        moves = self.values[:, found[0]]
        return np.append(np.nan, moves[:-1]) if self.from_niak else moves

    def _everything(self, kept: np.ndarray) -> np.ndarray:
        for_scrubbing = self._find("fd|scrub") if self.from_niak else []
        known = ~np.isnan(self.values).all(axis=0)
        self.values[0] = np.where(np.isnan(self.values[0]), self.values[1], self.values[0])  # differences start late
        return self._complete([i for i in self._need(".*") if known[i] and i not in for_scrubbing], kept)

    def _complete(self, columns: list[int], rows: np.ndarray) -> np.ndarray:
        values = self.values[np.ix_(rows, np.array(columns, int))]
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            name = self.names[columns[column]] or columns[column] + 1
            fault = "is empty" if np.isnan(values[:, column]).all() else f"is missing at volume {rows[row] + 1}"
            raise InputError(f"{self.path}: the column {name} {fault}. Restore it.")
        return values

    def _compcor(self) -> str:
        """Some versions of fMRIPrep mix the components of three masks, which only the sidecar tells apart."""
        sidecar = sidecar_of(Path(self.path)) if self.path else None
        described = read_sidecar(sidecar) if sidecar and sidecar.is_file() else {}
        combined = [
            name for name, about in described.items() if isinstance(about, dict) and about.get("Mask") == "combined"
        ]
        return "|".join(map(re.escape, combined)) or COMPCOR

    def _find(self, pattern: str) -> list[int]:
        """The columns whose name matches."""
        return [i for i, name in enumerate(self.names) if re.fullmatch(pattern, name)]

    def _need(self, pattern: str) -> list[int]:
        if found := self._find(pattern):
            return found
        raise InputError(self._lack(pattern.split("|")[0].replace("?", "").replace(r"\d+", "00")))

    def _lack(self, column: str) -> str:
        if self.path is None:
            return "denoising needs a `confounds` file. Name one."
        return f"{self.path} has no column {column}. Add it."
