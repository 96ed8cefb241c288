"""The regressors and motion in a run's confounds file."""

import re
from pathlib import Path

import numpy as np

from fmridx.errors import InputError
from fmridx.files import read_json
from fmridx.sources.listing import Settings
from fmridx.sources.reading.cells import heading_key
from fmridx.sources.reading.matrices import Matrix, read_matrix

# What fMRIPrep, its versions before 1.2, and NIAK (COBRE) call each column.
MOTION = [f"trans_{axis}|{axis}|motion_t{axis}" for axis in "xyz"] + [f"rot_?{axis}|motion_r{axis}" for axis in "xyz"]
TISSUES = ["white_?matter|wm_avg", "csf|vent_avg"]
COMPCOR = r"a_?comp_?cor_?\d+|compcor[\d._]*"
GLOBAL = "global_?signal"
DISPLACEMENT = "framewise_?displacement|fd"
UNSTEADY = r"non_?steady_?state_?outlier_?\d+"
COMPONENTS = 5


class Confounds:
    """A confounds file, or the lack of one, for a run of `length` volumes."""

    def __init__(self, path: str | None, length: int) -> None:
        self.path, self.length = path, length
        self.values, names = read_matrix(path) if path else Matrix(np.empty((length, 0)), None)
        self.names = list(map(heading_key, names or [""] * self.values.shape[1]))

    def columns(self, pattern: str) -> np.ndarray:
        """(time, k): the columns whose name matches."""
        return self.values[:, [bool(re.fullmatch(pattern, name)) for name in self.names]]

    def mean_displacement(self) -> float | None:
        known = (displacement := self.columns(DISPLACEMENT)[:, :1])[np.isfinite(displacement)]
        return float(known.mean()) if known.size else None

    def kept(self, scrub: float | None) -> np.ndarray:
        """The indices of the volumes that are in steady state and survive scrubbing."""
        if len(self.values) != self.length:
            raise InputError(
                f"{self.path} has {len(self.values)} rows for {self.length} volumes. Give one row a volume."
            )
        dropped = (self.columns(UNSTEADY) > 0).any(axis=1)
        if scrub is not None:
            # COBRE may give no displacement, but only its own flags of high motion.
            flags = self.columns("scrub")
            flagged = flags.size and not self.columns(DISPLACEMENT).size
            dropped |= flags[:, 0] > 0 if flagged else self._need(DISPLACEMENT, "scrub: null")[:, 0] > scrub
        return np.flatnonzero(~dropped)

    def regressors(self, settings: Settings) -> np.ndarray:
        """(time, k): the strategy's regressors, without the global signal."""
        strategy = settings["strategy"]
        if strategy == "none":
            return np.empty((self.length, 0))
        if strategy == "all":
            values = self._need(".*", "strategy: none")
            values = values[:, ~np.isnan(values).all(axis=0)]
            values[0] = np.where(np.isnan(values[0]), values[1], values[0])  # differences start with a gap
            return self._complete(values)
        motion = np.hstack([self._need(pattern, "strategy: all")[:, :1] for pattern in MOTION])
        change = np.diff(motion, axis=0)
        change = np.vstack([change[:1], change])  # as in nilearn, the first row repeats the second
        parts = [motion, change, motion**2, change**2]
        if strategy == "simple":
            parts += [self._need(pattern, "strategy: motion")[:, :1] for pattern in TISSUES]
        if strategy == "compcor":
            parts.append(self._need(self._compcor(), "strategy: simple")[:, :COMPONENTS])
        return self._complete(np.hstack(parts))

    def _complete(self, regressors: np.ndarray) -> np.ndarray:
        if (gaps := np.flatnonzero(~np.isfinite(regressors).all(axis=1))).size:
            raise InputError(f"{self.path}: a regressor is missing at volume {gaps[0] + 1}. Restore its value.")
        return regressors

    def _compcor(self) -> str:
        """Some versions of fMRIPrep mix the components of three masks, which only the sidecar tells apart."""
        sidecar = Path(str(self.path)).with_suffix(".json")
        described = read_json(sidecar) if sidecar.is_file() else {}
        combined = [name for name, about in described.items() if about.get("Mask") == "combined"]
        return "|".join(map(re.escape, combined)) or COMPCOR

    def _need(self, pattern: str, alternative: str) -> np.ndarray:
        if (found := self.columns(pattern)).size:
            return found
        if self.path is None:
            raise InputError(f"denoising needs a `confounds` file. Name one, or set `denoise: {{{alternative}}}`.")
        column = pattern.split("|")[0].replace("?", "").replace(r"\d+", "00")
        raise InputError(f"{self.path} has no column {column}. Add it, or set `denoise: {{{alternative}}}`.")
