"""BIDS file names."""

from collections import defaultdict
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.listing import Settings, as_list
from fmridx.sources.reading.cells import natural, subject_key

# The last ending of each is that of fMRIPrep before 1.2.
BOLD = ("_desc-preproc_bold.nii.gz", "_desc-preproc_bold.nii", "_preproc.nii.gz")
MASK = ("_desc-brain_mask.nii.gz", "_desc-brain_mask.nii", "_brainmask.nii.gz")
CONFOUNDS = ("_desc-confounds_timeseries.tsv", "_desc-confounds_regressors.tsv", "_bold_confounds.tsv")
CHOICES = {"ses": "session", "task": "task", "space": "space", "res": "resolution", "atlas": "parcellation"}
ACQUIRED = ("sub", "ses", "task", "acq", "ce", "rec", "dir", "run", "echo")  # those that a raw scan's name can have
FURTHER_RUNS = ("ses", "dir", "run")  # files that differ in anything else are versions of a scan, or other protocols
ABSENT = "none"


def entities(path: Path) -> dict[str, str]:
    """The key-value pairs in a name. XCP-D's `seg` is read as `atlas`."""
    pairs = (part.partition("-") for part in path.name.partition(".")[0].split("_"))
    return {"atlas" if key == "seg" else key: value for key, dash, value in pairs if dash}


def in_order(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural(path.name))


def is_preprocessed(path: Path) -> bool:
    """Whether this is a 4D scan from fMRIPrep. An old `variant-` has been denoised by ICA-AROMA."""
    return path.name.endswith(BOLD) and "variant" not in entities(path)


def choose(paths: list[Path], settings: Settings, for_atlas: bool) -> list[Path]:
    """The files of one task, space, resolution, parcellation and version.

    Scans `for_atlas` are averaged over regions here, so unless `space` is set they must lie in an MNI152 space.
    """
    paths, problems = _without_single_echoes(paths, settings), []
    given = {entity: settings[key] for entity, key in CHOICES.items()} | settings["entities"]
    for entity, setting in given.items():
        values = _values(paths, entity)
        keys = {subject_key(str(one).removeprefix(f"{entity}-")) for one in as_list(setting)}
        wanted = [value for value in values if not keys or subject_key(value) in keys]
        if entity == "space" and not keys:
            wanted = [value for value in values if value.startswith("MNI152")] or ([] if for_atlas else values)
        if len(wanted) == 1 or (wanted and (keys or entity == "ses")):
            paths = [path for path in paths if entities(path).get(entity, ABSENT) in wanted]
        else:
            name = CHOICES.get(entity, f"entities.{entity}")
            reason = " None is an MNI152 space, as the built-in atlases need." * (not wanted and not keys)
            problems.append(f"{settings['folder']}: set `{name}` to one of: {', '.join(values)}.{reason}")
    problems = problems or [
        f"{settings['folder']}: some subjects' files differ in `{entity}-`, which marks no further run. "
        f"Set `entities: {{{entity}: ...}}` to one of: {', '.join(_values(paths, entity))}."
        for entity in versions(paths)
        if entity not in given
    ]
    if problems:
        raise InputError(*problems)
    return paths


def versions(paths: list[Path]) -> list[str]:
    """The entities in which one subject's files differ, though they mark no further run."""
    by_subject = defaultdict(list)
    for path in paths:
        by_subject[entities(path)["sub"]].append(path)
    keys = sorted({key for path in paths for key in entities(path)} - {*FURTHER_RUNS})
    return [key for key in keys if any(len(_values(own, key)) > 1 for own in by_subject.values())]


def version(path: Path) -> dict[str, str]:
    """What a file shares with its subject's further runs."""
    return {key: value for key, value in entities(path).items() if key not in FURTHER_RUNS}


def _values(paths: list[Path], entity: str) -> list[str]:
    return sorted({entities(path).get(entity, ABSENT) for path in paths})


def _without_single_echoes(paths: list[Path], settings: Settings) -> list[Path]:
    """Leave out a run's single echoes where fMRIPrep has also combined them, unless one is asked for."""

    def run(path: Path) -> tuple[str | None, ...]:
        return tuple(entities(path).get(key) for key in ACQUIRED if key != "echo")

    combined = {run(path) for path in paths if "echo" not in entities(path)}
    if "echo" in settings["entities"]:
        return paths
    return [path for path in paths if "echo" not in entities(path) or run(path) not in combined]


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
