"""An analysis, and the files that it reads for one cohort."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from fmridx.methods.classifiers import CLASSIFIERS, Classifier
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.methods.protocols import PROTOCOLS, Protocol


@dataclass(frozen=True)
class Analysis:
    """All that decides a set of predictions, besides the subjects. Equal analyses give equal predictions."""

    features: tuple[str, ...]
    classifier: str
    protocol: str = "kfold"
    train: str | None = None  # the training cohort, under `transfer`
    adjust: tuple[str, ...] = ()
    seed: int = 0
    repeats: int = 1
    settings: dict[str, Any] = field(default_factory=dict)  # the sections of the config that its parts read

    @classmethod
    def from_config(cls, entry: dict[str, Any], config: dict[str, Any]) -> Self:
        """`entry` is one of the config's `analyses`."""
        features, classifier, protocol = tuple(entry["features"]), entry["classifier"], entry["protocol"]
        sections = {classifier, protocol}.union(*(FEATURE_SETS[name].settings for name in features))
        settings = {name: config[name] for name in sorted(sections) if name in config}
        repeats = settings.get(protocol, {}).get("repeats", 1)
        adjust = tuple(entry["adjust"])
        return cls(features, classifier, protocol, entry["train"], adjust, config["seed"], repeats, settings)

    @property
    def learner(self) -> Classifier:
        return CLASSIFIERS[self.classifier]

    @property
    def design(self) -> Protocol:
        return PROTOCOLS[self.protocol]

    @property
    def cross_validated(self) -> bool:
        return self.design.partitions is None

    def uses(self, *materials: Material) -> bool:
        return any(FEATURE_SETS[name].made_from in materials for name in self.features)

    @property
    def uses_regions(self) -> bool:
        return self.uses(Material.COVARIANCE, Material.CAUSAL)

    @property
    def refits(self) -> bool:
        """Whether the scored cohort gets a two-step fit of its own."""
        return bool(self.train) and self.uses(Material.CAUSAL) and self.settings["two_step"]["transfer"] == "refit"

    @property
    def sentences(self) -> list[str]:
        """For the methods text."""
        texts = [*(FEATURE_SETS[name].sentence for name in self.features), self.learner.sentence]
        texts.append(f"Subjects were held out by {self.design.sentence}.")
        return [text.format(**self.settings) for text in texts if text]

    @property
    def modules(self) -> list[str]:
        """The library's files that it loads by name."""
        specs = [FEATURE_SETS[name] for name in self.features]
        named = [self.learner.code, self.design.code, *(code for s in specs for code in (s.code, s.first_step))]
        return sorted({code.split(":")[0].replace(".", "/") + ".py" for code in named if code})


class Part(NamedTuple):
    """The files of some of a cohort's subjects. An analysis leaves empty those that it does not need."""

    subjects: str  # the whole cohort's table
    partition: str  # "all", "train" or "holdout"
    series: tuple[str, ...] = ()
    causal: tuple[str, ...] = ()
    volumes: tuple[str, ...] = ()  # files named after their scans, or folders of such


class Recipe(NamedTuple):
    """An analysis with its input files. The first part trains, and a second one is only scored."""

    analysis: Analysis
    parts: tuple[Part, ...]
    mask: str | None = None
    reference: str | None = None  # the modes to which LLE's are aligned

    @property
    def training(self) -> "Recipe":
        return self._replace(parts=self.parts[:1])

    @property
    def files(self) -> list[str]:
        """All but the mask, which is named by its content and so never changes."""
        own = [path for part in self.parts for path in (part.subjects, *part.series, *part.causal, *part.volumes)]
        return [*own, self.reference] if self.reference else own


class Task(NamedTuple):
    """One analysis of one cohort."""

    cohort: str
    name: str
    recipe: Recipe
    simulated: bool = False
    tested: bool = False  # it gets a permutation test
    primary: bool = False
    added: bool = False  # a baseline that the config did not name
    compared_with: str | None = None  # the cohort's standard analysis on the same folds

    @property
    def analysis(self) -> Analysis:
        return self.recipe.analysis
