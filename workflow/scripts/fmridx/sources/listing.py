"""What every source ends in: subjects with their files, before any scan is opened."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from fmridx.files import PathLike, read_json, write_json

Settings = dict[str, Any]
MATRIX_LAYOUTS = ("correlation", "fisher_z")


@dataclass
class Run:
    path: str
    tr: float | None = None
    mask: str | None = None
    confounds: str | None = None
    layout: str | None = None  # of series or a matrix, as the cohort's setting of that name
    outliers: str | None = None  # XCP-D's marks of the volumes that it deleted or filled in
    space: str | None = None  # the template that it was registered to, if that is known
    atlas: str | None = None  # the one over which a series was averaged, likewise


@dataclass
class Subject:
    id: str
    columns: dict[str, str]  # group, site, age and the rest, as text
    runs: list[Run] = field(default_factory=list)
    label: int | None = None


@dataclass
class Region:
    label: int
    name: str
    centre: list[float] | None = None  # millimetres
    network: str = ""


@dataclass
class Listing:
    origin: str  # the sheet or service, for messages
    kind: str  # "series", "matrix", "bold" or "none"
    subjects: list[Subject]
    public: bool = False  # the user cannot mend the files, so a bad one is an exclusion
    denoise: bool = False
    simulated: bool = False
    atlas: str | None = None
    regions: list[Region] = field(default_factory=list)
    excluded: list[tuple[str, str]] = field(default_factory=list)
    counts: list[tuple[str, int]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # raised later, together with those of the scans
    notes: list[str] = field(default_factory=list)  # sentences for the report

    def values(self, column: str) -> list[str]:
        return sorted({subject.columns.get(column, "") for subject in self.subjects} - {""})

    def exclude(self, step: str, reason: Callable[[Subject], str | None], listed: bool = True) -> None:
        """Drop the subjects for which there is a reason, and count those left after this step."""
        reasons = [(subject, reason(subject)) for subject in self.subjects]
        self.subjects = [subject for subject, why in reasons if not why]
        self.excluded += [(subject.id, why) for subject, why in reasons if why and listed]
        self.counts.append((step, len(self.subjects)))

    def save(self, path: PathLike) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: PathLike) -> "Listing":
        saved = read_json(path)
        parts = {
            "subjects": [Subject(**s | {"runs": [Run(**run) for run in s["runs"]]}) for s in saved["subjects"]],
            "regions": [Region(**region) for region in saved["regions"]],
            "excluded": list(map(tuple, saved["excluded"])),
            "counts": list(map(tuple, saved["counts"])),
        }
        return cls(**saved | parts)


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
