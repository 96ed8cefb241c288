"""A fingerprint of the library code behind a job, so that an edit reruns the jobs that use it and no others."""

import re
from functools import cache
from pathlib import Path

from fmridx.bundle import LIBRARY, WORKFLOW
from fmridx.files import digest

_IMPORT = re.compile(r"^\s*from (fmridx[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def fingerprint(script: Path, *loaded_by_name: str) -> str:
    """A digest of the script and all that it imports. `loaded_by_name` are further files, as globs within
    the library or the workflow."""
    waiting = [
        script,
        *(path for pattern in loaded_by_name for root in (LIBRARY, WORKFLOW) for path in root.glob(pattern)),
    ]
    seen: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _imported(path)
    return digest(sorted(map(_text, seen)))


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def _imported(path: Path) -> list[Path]:
    candidates = []
    for module, names in _IMPORT.findall(_text(path)):
        home = LIBRARY.joinpath(*module.split(".")[1:])
        candidates += [home.with_suffix(".py"), home / "__init__.py"]
        candidates += [home / f"{name}.py" for name in re.findall(r"\w+", names)]
    return [candidate for candidate in candidates if candidate.is_file()]
