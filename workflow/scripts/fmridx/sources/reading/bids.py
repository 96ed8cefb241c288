"""BIDS file names."""

from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.listing import Settings
from fmridx.sources.reading.cells import natural, subject_key

BOLD = ("_desc-preproc_bold.nii.gz", "_desc-preproc_bold.nii")
MASK = ("_desc-brain_mask.nii.gz", "_desc-brain_mask.nii")
CONFOUNDS = ("_desc-confounds_timeseries.tsv", "_desc-confounds_regressors.tsv")
CHOICES = {"ses": "session", "task": "task", "space": "space", "res": "resolution", "atlas": "parcellation"}


def entities(path: Path) -> dict[str, str]:
    """The key-value pairs in a name. XCP-D's `seg` is read as `atlas`."""
    pairs = (part.partition("-") for part in path.name.partition(".")[0].split("_"))
    return {"atlas" if key == "seg" else key: value for key, dash, value in pairs if dash}


def in_order(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural(path.name))


def choose(paths: list[Path], settings: Settings, origin: str) -> list[Path]:
    """The files of one task, space, resolution and parcellation. An only MNI space needs no setting."""
    problems = []
    for entity, key in CHOICES.items():
        values = sorted({entities(path).get(entity, "none") for path in paths})
        if settings[key] is not None:
            wanted = [
                value
                for value in values
                if subject_key(value) == subject_key(str(settings[key]).removeprefix(f"{entity}-"))
            ]
        else:
            wanted = [value for value in values if entity == "space" and value.startswith("MNI")] or values
        if len(wanted) == 1 or (wanted and entity == "ses"):
            paths = [path for path in paths if entities(path).get(entity, "none") in wanted]
        else:
            problems.append(f"{origin}: set `{key}` to one of: {', '.join(values)}.")
    if problems:
        raise InputError(*problems)
    return paths


def companion(scan: Path, files: list[Path], endings: tuple[str, ...]) -> str | None:
    """The file with such an ending that describes this run: of those that fit, the most specific."""
    own = entities(scan)
    fitting = [
        path
        for path in in_order(files)
        if path.name.endswith(endings)
        and all(own.get(key) == value for key, value in entities(path).items() if key != "desc")
    ]
    return max(fitting, key=lambda path: len(entities(path))).as_posix() if fitting else None


def fmriprep_files(scan: Path, files: list[Path]) -> tuple[str | None, str | None]:
    """A scan's brain mask, which must be in its space, and its confounds."""
    same_space = [path for path in files if entities(path).get("space") == entities(scan).get("space")]
    return companion(scan, same_space, MASK), companion(scan, files, CONFOUNDS)
