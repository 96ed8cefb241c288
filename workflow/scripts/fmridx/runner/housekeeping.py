"""Before and after a run: nothing of the user's is lost, and nothing outdated stays among the results."""

import filecmp
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from snakemake.logging import logger
from snakemake.workflow import Workflow

from fmridx.errors import InputError
from fmridx.folders import RESULTS, STEPS
from fmridx.runner.freshness import record_of
from fmridx.runner.results import maker, outdated, outputs

LOGS = "logs"
OUTDATED = "outdated"
FOLDER_MARK = ".snakemake_timestamp"  # Snakemake leaves this in each folder that is an output
SLACK = 2.0  # seconds; archives and some file systems round a file's time


class Housekeeper:
    def __init__(self, workflow: Workflow, inputs: Iterable[Path]) -> None:
        self.workflow = workflow
        self.inputs = _within_study([*inputs, *map(Path, workflow.overwrite_configfiles)])
        self.attic = Path(OUTDATED, time.strftime("%Y-%m-%d_%H-%M-%S"))
        self.had_logs = Path(LOGS).exists()
        self.copies: dict[Path, bool] = {}  # each file that was copied to the attic, and whether to bring it back

    def refuse_inputs_in_the_way(self, cohorts: Collection[str]) -> None:
        """Snakemake deletes a job's outputs when the job starts, and again if it fails."""

        def is_written(path: Path) -> bool:
            # A simulation writes a folder that is named like its job's output.
            names = [path, Path(f"{path}.json")] if path.is_relative_to(STEPS) else [path]
            jobs = filter(None, (maker(self.workflow, name) for name in names))
            return any(job.wildcards.get("cohort") in (None, *cohorts) for job in jobs)

        if doomed := sorted(path for path in self.inputs if any(map(is_written, [path, *path.parents]))):
            others = f" (and {len(doomed) - 1} more)" if doomed[1:] else ""
            raise InputError(
                f"The input {doomed[0]}{others} lies where this study writes its own files, and a run would replace "
                f"it. Copy it to a place outside {RESULTS}/ and {LOGS}/, and name it there."
            )

    def save_users_files(self) -> None:
        """Copy to the attic what the user has edited or added among the outputs, since a job may delete it."""
        for output in outputs(self.workflow):
            record = record_of(self.workflow, output)
            for path in _files(output):
                if not (record and record.starttime - SLACK <= path.stat().st_mtime <= record.endtime + 1e-3):
                    shutil.copy2(path, self._place(path))
                    mark = output / FOLDER_MARK
                    self.copies[path] = (
                        bool(record) and mark.exists() and mark.stat().st_mtime <= record.endtime + SLACK
                    )

    def tidy(self) -> None:
        """Take back the copies that were not needed, and move what is outdated to the attic."""
        stale = [path for path in outdated(self.workflow) if self._may_move(path)]
        for path, bring_back in self.copies.items():
            if bring_back and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.attic / path, path)
            elif path.exists() and filecmp.cmp(path, self.attic / path, shallow=False):
                (self.attic / path).unlink()
        for output in stale:
            for path in _files(output):
                shutil.move(path, self._place(path))
            if output.is_dir():
                (output / FOLDER_MARK).unlink(missing_ok=True)
                _remove_empty(output)
            with suppress(OSError):
                for folder in output.parents[:-2]:
                    folder.rmdir()
        _remove_empty(Path(OUTDATED))
        if kept := len(list(_files(self.attic))):
            logger.warning(f"{kept} outdated or replaced files of {RESULTS}/ are now in {self.attic}/.")

    def _may_move(self, output: Path) -> bool:
        """Not an input, and not a file of the user's whose name only looks like one of ours."""
        job = maker(self.workflow, output)
        ours = record_of(self.workflow, output) or not self.had_logs or (job and (not job.wildcards or job.has_run()))
        return bool(ours) and not any(path.is_relative_to(output) for path in self.inputs)

    def _place(self, path: Path) -> Path:
        """A free name in the attic."""
        place = self.attic / path
        place.parent.mkdir(parents=True, exist_ok=True)
        while place.exists():
            place = place.with_name(f"{place.name}~")
        return place


def _within_study(paths: Iterable[Path]) -> set[Path]:
    """Those that exist under results/ or logs/, also by way of a link, relative to the study."""
    homes = {Path(name).resolve(): name for name in (RESULTS, LOGS) if Path(name).exists()}
    places = {place for path in paths if homes for place in _places(path)}
    return {
        Path(name, path.relative_to(home)) for path in places for home, name in homes.items() if home in path.parents
    }


def _places(path: Path) -> list[Path]:
    """Where a file's name lies, and where its content does."""
    with suppress(OSError, ValueError, RuntimeError):
        if path.is_file():
            return [path.parent.resolve() / path.name, path.resolve()]
    return []


def _files(output: Path) -> Iterator[Path]:
    return (path for path in [output, *output.rglob("*")] if path.is_file() and path.name != FOLDER_MARK)


def _remove_empty(root: Path) -> None:
    for folder in sorted([root, *root.rglob("*")], reverse=True):
        with suppress(OSError):
            folder.rmdir()
