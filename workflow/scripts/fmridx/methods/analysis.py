"""An analysis, and the files that it reads for one cohort."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from fmridx.methods.classifiers import CLASSIFIERS, Classifier
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.methods.protocols import PROTOCOLS, Protocol
from fmridx.sources.reading.cells import heading_key

# By default, a cross-validation that the seed sways is repeated until it has about this many held-out scores.
ENOUGH_SCORES, ENOUGH_ERRATIC_SCORES = 300, 400


@dataclass(frozen=True)
class Analysis:
    """All that decides a set of predictions, besides the subjects. Equal analyses give equal predictions."""

    features: tuple[str, ...]
    classifier: str
    protocol: str = "kfold"
    train: str | None = None  # the training cohort, under `transfer`
    target: str | None = None  # a numeric column to predict, in place of the diagnosis
    adjust: tuple[str, ...] = ()
    harmonise: bool = False
    prevalence: float | None = None  # at which probabilities are given; by default the training subjects'
    seed: int = 0
    repeats: int = 1  # 0 until `sized` has the number of subjects
    settings: dict[str, Any] = field(default_factory=dict)  # the sections of the config that its parts read
    model: str | None = None  # a frozen model's file, if nothing is to be trained

    @classmethod
    def from_config(cls, entry: dict[str, Any], study: dict[str, Any]) -> Self:
        """`entry` is one of the config's `analyses`. What it leaves unset is taken from the study's settings."""
        config = study | {
            key: study[key] | value if isinstance(study.get(key), dict) else value
            for key, value in entry.items()
            if value is not None and key != "cohorts"
        }
        features = tuple(name if isinstance(name, str) else "table" for name in entry["features"])
        classifier, protocol = entry["classifier"] if isinstance(entry["classifier"], str) else "own", entry["protocol"]
        config |= {"own": entry["classifier"]} | next((f for f in entry["features"] if isinstance(f, dict)), {})
        sections = {classifier, protocol}.union(*(FEATURE_SETS[name].settings for name in features))
        settings = {name: config[name] for name in sorted(sections) if name in config}
        in_columns = not CLASSIFIERS[classifier].takes_volumes
        return cls(
            features,
            classifier,
            protocol,
            entry["train"],
            entry["target"],
            tuple(config["adjust"]) * in_columns,
            config["harmonise"] and in_columns,
            config["prevalence"],
            config["seed"],
            entry["repeats"] or settings.get(protocol, {}).get("repeats") or 0,
            settings,
        )

    def sized(self, subjects: int) -> Self:
        """A small cohort's score depends most on the seed, so it gets the most repeats."""
        if self.design.deals_folds:
            usual = min(max(round(ENOUGH_SCORES / subjects), 2), 5)
        elif self.learner.erratic and self.cross_validated:
            usual = min(math.ceil(ENOUGH_ERRATIC_SCORES / subjects), 8)
        else:
            usual = 1
        return replace(self, repeats=self.repeats or usual)

    @property
    def learner(self) -> Classifier:
        return CLASSIFIERS[self.classifier]

    @property
    def design(self) -> Protocol:
        return PROTOCOLS[self.protocol]

    @property
    def classifier_name(self) -> str:
        made = self.settings.get("own", {}).get("import", self.classifier)
        return made if isinstance(made, str) else type(made).__name__

    @property
    def title(self) -> str:
        learner = self.classifier_name.rsplit(".")[-1] if "own" in self.settings else self.learner.title
        return f"{learner} on {' plus '.join(FEATURE_SETS[name].title for name in self.features)}"

    @property
    def trains_on_own(self) -> bool:
        """Whether it learns from the cohort that it scores."""
        return not (self.train or self.model)

    @property
    def cross_validated(self) -> bool:
        return self.design.partitions is None

    def uses(self, *materials: Material) -> bool:
        return any(FEATURE_SETS[name].made_from in materials for name in self.features)

    @property
    def uses_regions(self) -> bool:
        return self.uses(Material.COVARIANCE, Material.CAUSAL)

    @property
    def uses_voxels(self) -> bool:
        return self.uses(Material.MAPS, Material.VOLUMES)

    @property
    def only_covariates(self) -> bool:
        return self.features == ("covariates",)

    @property
    def covariates(self) -> list[str]:
        """The columns of the `covariates` features."""
        return other_than(self.target, self.settings.get("covariates", []))

    @property
    def refits(self) -> bool:
        """Whether the scored cohort gets a two-step fit of its own."""
        return bool(self.train) and self.uses(Material.CAUSAL) and self.settings["two_step"]["transfer"] == "refit"

    @property
    def sentences(self) -> list[str]:
        """For the methods text."""
        texts = [*(FEATURE_SETS[name].sentence for name in self.features), self.learner.sentence]
        texts.append(f"Subjects were held out by {self.design.sentence}.")
        strata = "site" if self.target else "site and group"
        return [text.format(**self.settings, strata=strata) for text in texts if text]

    @property
    def modules(self) -> list[str]:
        """The library's files that it loads by name."""
        specs = [FEATURE_SETS[name] for name in self.features]
        made_here = [s.code for s in specs if self.model or s.made_from not in (Material.MAPS, Material.VOLUMES)]
        named = [
            self.learner.code,
            self.design.code,
            self.design.predicts,
            *made_here,
            *(spec.first_step for spec in specs),
        ]
        named += ["features.causal_fit:"] * bool(self.model)
        return sorted({code.split(":")[0].replace(".", "/") + ".py" for code in named if code})


def other_than(target: str | None, columns: Sequence[str]) -> list[str]:
    """A target is no covariate of itself."""
    return [name for name in columns if heading_key(name) != heading_key(target or "")]


class Part(NamedTuple):
    """The files of some of a cohort's subjects. An analysis leaves empty those that it does not need."""

    subjects: str  # the whole cohort's table
    partition: str  # "all", "train" or "holdout"
    series: tuple[str, ...] = ()
    causal: tuple[str, ...] = ()
    volumes: tuple[str, ...] = ()  # files named after their scans, or folders of such
    maps: tuple[str, ...] = ()  # one for each such feature set


class Recipe(NamedTuple):
    """An analysis with its input files. The first part trains, and a second one is only scored."""

    analysis: Analysis
    parts: tuple[Part, ...]
    mask: str | None = None
    reference: str | None = None  # the modes to which LLE's are aligned
    regions: str | None = None  # the cohort's regions, where they have to be matched with a frozen model's
    digests: str | None = None  # its scans' digests, likewise

    @property
    def training(self) -> "Recipe":
        return self._replace(parts=self.parts[:1])

    @property
    def files(self) -> list[str]:
        """All but the mask, which is named by its content and so never changes."""
        own = [
            path
            for part in self.parts
            for path in (part.subjects, *part.series, *part.causal, *part.volumes, *part.maps)
        ]
        return [*own, *filter(None, [self.reference, self.regions])]


class Variation(NamedTuple):
    """Marks a task as a cohort's leading analysis under one of the config's `variants`."""

    variant: str
    cohort: str


class Task(NamedTuple):
    """One analysis of one cohort."""

    cohort: str
    name: str
    recipe: Recipe
    simulated: bool = False
    covariates: tuple[str, ...] = ()  # what its verdict allows for
    shuffles: int | None = None  # of its permutation test; None if it is no headline analysis
    primary: bool = False
    added: bool = False  # a baseline that the config did not name
    compared_with: str | None = None  # the cohort's standard analysis on the same folds
    contrast_of: str | None = None  # the whole cohort, if this one is a contrast within it
    varies: Variation | None = None

    @property
    def analysis(self) -> Analysis:
        return self.recipe.analysis


class Freezing(NamedTuple):
    """A task whose analysis is to be trained on everyone, and the files that go into its frozen model."""

    task: Task
    recipe: Recipe
    regions: str
    acquisition: str
    digests: str
    two_step: tuple[str, ...]  # the fit's state, if there is one

    @property
    def files(self) -> list[str]:
        return [*self.recipe.files, self.regions, self.acquisition, *self.two_step]
