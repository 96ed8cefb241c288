"""Telling quickly whether the user's files have changed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fmridx.files import checksum, digest

MOST_BYTES_READ = 64 * 2**20


def stamp(paths: Iterable[Path], times: bool = False) -> str:
    """A digest that changes with the files' contents, and with their modification `times` if asked.

    A size and a time do not suffice, since two scans can share both and be swapped. Where there is too much to read,
    the inodes and their change times stand in for the contents; a copy of such files then counts as a change.
    """
    found: dict[str, os.stat_result] = {}
    for path in map(str, paths):
        with suppress(OSError, ValueError):
            if stat.S_ISREG((status := Path(path).stat()).st_mode) and os.access(path, os.R_OK):
                found[path] = status
    few_bytes = sum(status.st_size for status in found.values()) <= MOST_BYTES_READ
    return digest(
        {
            path: [
                checksum(path) if few_bytes else [status.st_size, status.st_ino, status.st_ctime_ns],
                status.st_mtime_ns if times or not few_bytes else None,
            ]
            for path, status in found.items()
        }
    )


def with_sidecars(path: Path) -> list[Path]:
    """A file, and the files of the same name that may describe it: its JSON sidecar, and an atlas's table."""
    name = str(path).removesuffix(".gz")
    stem = name.removesuffix(Path(name).suffix)
    return [path, Path(f"{stem}.json"), *([Path(f"{stem}.tsv")] if name.endswith(".nii") else [])]
