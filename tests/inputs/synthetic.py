"""Small scans, atlases and confounds in MNI space."""

import gzip

import nibabel as nib
import numpy as np

SHAPE = (9, 11, 9)
AFFINE = np.array([[18.0, 0, 0, -72], [0, 18, 0, -108], [0, 0, 18, -63], [0, 0, 0, 1]])
_X, _Y, _Z = np.indices(SHAPE) - (np.array(SHAPE)[:, None, None, None] - 1) / 2
BRAIN = (_X / 4.2) ** 2 + (_Y / 5.2) ** 2 + (_Z / 4.2) ** 2 < 1
OCTANTS = (1 + (_X > 0) + 2 * (_Y > 0) + 4 * (_Z > 0)) * BRAIN  # eight regions, labelled 1 to 8
FMRIPREP_COLUMNS = [
    *(f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"),
    *("white_matter", "csf", "global_signal", "framewise_displacement"),
    *(f"a_comp_cor_0{i}" for i in range(6)),
]
COBRE_COLUMNS = [
    *(f"motion_{kind}{axis}" for kind in "tr" for axis in "xyz"),
    *("FD", "scrub", *["slow_drift"] * 6, "wm_avg", "vent_avg", "global_signal_pca", *["compcor"] * 5),
]


def image(data, affine=AFFINE, tr=2.0):
    result = nib.Nifti1Image(np.asarray(data, np.float32 if np.ndim(data) == 4 else np.int16), affine)
    if np.ndim(data) == 4:
        result.header.set_zooms((*result.header.get_zooms()[:3], tr))
        result.header.set_xyzt_units("mm", "sec")
    return result


def gzipped(content):
    return gzip.compress(content if isinstance(content, bytes) else content.to_bytes(), 1, mtime=0)


def bold(seed, length=40, patient=False):
    """(x, y, z, time): a signal for each region, and noise. In patients, regions 1 and 2 share theirs."""
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(9, length))
    if patient:
        signals[2] = signals[1]
    return (1000 + 10 * signals[OCTANTS] + 5 * rng.normal(size=(*SHAPE, length))) * BRAIN[..., None]


def series(seed, length=30, regions=4):
    return np.random.default_rng(seed).normal(size=(length, regions)).round(5)


def table(header, rows, delimiter="\t"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in [*[header] * bool(header), *rows])


def confounds(seed, length, columns=FMRIPREP_COLUMNS):
    rng = np.random.default_rng([seed, 1])
    values = rng.normal(0, 0.1, (length, len(columns))).round(6).astype(object)
    if "framewise_displacement" in columns:
        values[:, columns.index("framewise_displacement")] = ["n/a", *rng.uniform(0, 0.3, length - 1).round(4)]
    if "scrub" in columns:
        moves = np.arange(length) % 17 == 9  # NIAK gives the move out of each volume
        values[:, columns.index("FD")], values[:, columns.index("scrub")] = 0.1 + 0.6 * moves, moves.astype(int)
    return table(columns, values)
