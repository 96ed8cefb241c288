"""The files that hold series, confounds or matrices. A tool's own format is read by that tool's rules."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.limits import check_table
from fmridx.sources.reading.delimited import Lines, parse_delimited, parse_rows
from fmridx.sources.reading.numbers import Numbers
from fmridx.sources.reading.spreadsheets import read_text

ROI_STATS_HEADER = re.compile(r'#?\s*"?(File"?[\s,;]+"?Sub-brick|name\s+(NZ)?Mean_)')
NOT_READ = {
    (".dtseries.nii",): "has one series a vertex. Average them over parcels with `wb_command -cifti-parcellate`",
    (".nii", ".nii.gz"): "is an image and not a table of numbers. List scans in a `bold` column",
    (".xlsx", ".xls", ".npz", ".h5"): "is in a format that is not read. Save it as .tsv, .csv, .npy or .mat",
}


def read_numbers(path: PathLike) -> Numbers:
    name = Path(path).name.lower()
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Correct the path.")
    read = next((read for endings, read in READERS.items() if name.endswith(endings)), None)
    for endings, problem in NOT_READ.items():
        if not read and name.endswith(endings):
            raise InputError(f"{path} {problem}.")
    numbers = (read or _read_text_table)(path)
    check_table(str(path), numbers.values.shape)
    return numbers


def _lines(path: PathLike) -> Lines:
    return [(i, line) for i, line in enumerate(read_text(path).split("\n"), 1) if line.strip(' \t;,"\x1a')]


def _read_text_table(path: PathLike) -> Numbers:
    lines = _lines(path)
    try:
        if any(ROI_STATS_HEADER.match(line) for _, line in lines[:30]):
            return _parse_roi_stats(path, lines)
        return parse_delimited(path, lines)
    except csv.Error:
        raise InputError(f"{path} is not a table of numbers. Save it as .tsv, .csv or .npy.") from None


def _parse_roi_stats(path: PathLike, lines: Lines) -> Numbers:
    """AFNI's 3dROIstats, which also wrote ADHD-200's Athena series.

    The header has a `Statistic_label` (or `_name`) for each region and statistic. A row starts with its scan's
    name and volume, which `-1Dformat` moves to a comment line. Runs that were joined repeat the header.
    """
    first = next(i for i, line in lines if ROI_STATS_HEADER.match(line))
    heads = {line: re.findall(r'([A-Za-z]+)_([^\s,;"]+)', line) for i, line in lines if first <= i <= first + 1}
    header_line = next((line for line, found in heads.items() if found), "")
    columns = heads.get(header_line, [])
    statistic = "Mean" if "Mean" in dict(columns) else "NZMean"
    means = [i for i, (name, _) in enumerate(columns) if name == statistic]
    rows = [(i, line) for i, line in lines if i > first and line != header_line and not line.startswith("#")]
    if not means or not rows:
        raise InputError(f"{path} is from 3dROIstats, but holds no regions' means. Run it again with its defaults.")
    delimiter = next((mark for mark in "\t;," if mark in header_line), " ")
    cells = {i: [cell for cell in re.split(r"\s+" if delimiter == " " else delimiter, row) if cell] for i, row in rows}
    width = max(len(columns), len(cells[rows[0][0]]))
    if cut := next((i for i, row in cells.items() if len(row) != width), None):
        raise InputError(
            f"{path}, line {cut}: not one value for each heading. If the file is cut short, copy it again."
        )
    values, _ = parse_rows(path, [(i, "\t".join(row[-len(columns) :])) for i, row in cells.items()], "\t")
    return Numbers(values[:, means], [columns[i][1] for i in means], layout="time_by_region")


def _read_netts(path: PathLike) -> Numbers:
    """AFNI's 3dNetCorr: one region a row, led by its label under `-ts_label`."""
    values, _ = parse_rows(path, _lines(path), " ")
    return Numbers(values, layout="region_by_time")


def _read_netcc(path: PathLike) -> Numbers:
    """AFNI's 3dNetCorr: a line of labels, then each matrix under its name. Pearson's is `# CC`."""
    lines = _lines(path)
    start = next((k for k, (_, line) in enumerate(lines) if line.split() == ["#", "CC"]), 0)
    labels = lines[start - 1][1].split() if start else []
    rows = lines[start + 1 : start + 1 + len(labels)]
    if not start or len(rows) < len(labels):
        raise InputError(f"{path} has no whole matrix under `# CC`. Copy it again, or run 3dNetCorr again.")
    return Numbers(parse_rows(path, rows, " ")[0], labels, layout="correlation")


def _is_table(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 2 and values.size > 0 and values.dtype.kind in "fiu"


def _read_npy(path: PathLike) -> Numbers:
    try:
        values = np.load(path, mmap_mode="r")  # so that a header cannot claim more than the file holds
    except (OSError, ValueError, EOFError):
        raise InputError(f"{path} is cut short or holds no plain array. Save it again with numpy.save.") from None
    if not _is_table(values):
        raise InputError(f"{path} does not hold a 2D array of numbers. Save one row a time point.")
    check_table(str(path), values.shape)
    return Numbers(np.array(values, float))


def _read_mat(path: PathLike) -> Numbers:
    """DPABI's `ROISignals`, or any MATLAB file with one matrix in it."""
    from scipy.io import loadmat, whosmat  # slow to import, and seldom needed

    try:
        for _, shape, _ in whosmat(str(path)):
            check_table(str(path), shape)
        variables = loadmat(str(path))
    except InputError:
        raise
    except Exception as error:  # SciPy raises a dozen kinds for a damaged file
        raise InputError(f"{path} cannot be read ({error}). In MATLAB, save it again with `save -v7`.") from None
    tables = {name: values for name, values in variables.items() if _is_table(values) and min(values.shape) > 1}
    if "ROISignals" in tables:
        return Numbers(tables["ROISignals"].astype(float), layout="time_by_region")
    if len(tables) != 1:
        raise InputError(
            f"{path} holds {' and '.join(tables) or 'no 2D array of numbers'}. "
            "Save the series alone, or as `ROISignals` with one row a time point."
        )
    return Numbers(tables.popitem()[1].astype(float))


def _read_cifti(path: PathLike) -> Numbers:
    """Parcel series with their names and repetition time, or a matrix of parcels."""
    from nibabel import cifti2

    try:
        image = cifti2.Cifti2Image.from_filename(path)
        rows, columns = image.header.get_axis(0), image.header.get_axis(1)
        values = np.array(image.get_fdata())
    except Exception as error:  # likewise nibabel, and its XML parser
        raise InputError(f"{path} is not a whole CIFTI-2 file ({error}). Copy it again.") from None
    if values.ndim != 2 or not isinstance(columns, cifti2.ParcelsAxis):
        raise InputError(f"{path} has no parcels. Average it over them with `wb_command -cifti-parcellate`.")
    if not isinstance(rows, cifti2.SeriesAxis):
        return Numbers(values, columns.name.tolist())
    tr = float(rows.step) if rows.unit == "SECOND" and 0 < rows.step <= 30 else None
    return Numbers(values, columns.name.tolist(), layout="time_by_region", tr=tr)


READERS: dict[tuple[str, ...], Callable[[PathLike], Numbers]] = {
    (".npy",): _read_npy,
    (".mat",): _read_mat,
    (".ptseries.nii", ".pconn.nii"): _read_cifti,
    (".netts",): _read_netts,
    (".netcc",): _read_netcc,
}
