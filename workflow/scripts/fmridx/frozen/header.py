"""What a frozen model says of itself, which the planner reads without loading it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.frozen.archive import read_header
from fmridx.matching import default_names
from fmridx.methods.analysis import Analysis
from fmridx.methods.classifiers import CLASSIFIERS
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.sources.reading.cells import fold

OWN_ESTIMATOR = (
    "Your own estimator cannot be frozen, because a frozen model holds only plain arrays and loading it must run "
    "no code. Choose a built-in classifier."
)


@dataclass
class Header:
    analysis: Analysis
    card: dict[str, Any]  # for people: what it predicts, from whom it learnt, and how well it did
    labels: list[int]  # its regions, if it reads any
    names: list[str]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        stored = read_header(Path(path).expanduser())
        try:
            analysis = Analysis(**stored["analysis"])
            analysis = replace(analysis, features=tuple(analysis.features), adjust=tuple(analysis.adjust))
            known = analysis.classifier in CLASSIFIERS and set(analysis.features) <= set(FEATURE_SETS)
            header = cls(analysis, stored["card"], stored["labels"], stored["names"])
        except (KeyError, TypeError):
            known = False
        if not known:
            raise InputError(f"{path} uses a method that this fmridx lacks. Upgrade fmridx, or ask for the file again.")
        return header

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    def region_order(self, names: list[str], labels: list[int]) -> list[int]:
        """Where each of the model's regions stands among a cohort's: by name, by label or, with neither, in place."""
        if len(names) == len(self.names):
            own, theirs = [fold(name) for name in self.names], [fold(name) for name in names]
            for wanted, given in ((own, theirs), (list(map(str, self.labels)), theirs)):
                if sorted(wanted) == sorted(given) and len(set(given)) == len(given):
                    return [given.index(key) for key in wanted]
            counted = sorted(labels) == list(range(1, len(labels) + 1))  # as any atlas's labels may be
            if sorted(labels) == sorted(self.labels):
                order = [labels.index(label) for label in self.labels]
                alike = sum(name == theirs[place] for name, place in zip(own, order, strict=True)) > len(own) / 2
                if not counted or alike or _unnamed(names) or _unnamed(self.names):
                    return order
            elif _unnamed(names) or _unnamed(self.names):
                return list(range(len(names)))
        raise InputError(
            f"The model reads {len(self.names)} regions ({', '.join(self.names[:3])}, ...), and these are {len(names)} "
            f"others ({', '.join(names[:3])}, ...). Use the atlas on the model's card, with its names or labels."
        )


def _unnamed(names: list[str]) -> bool:
    return names == default_names(len(names))
