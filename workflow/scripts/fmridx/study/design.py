"""A study before its cohorts are checked: the config, with the further cohorts that contrasts and variants need."""

from dataclasses import replace
from typing import Any, NamedTuple

from fmridx.methods.feature_sets import Material
from fmridx.study.config import Config, blank_cohort, input_settings, variant_config
from fmridx.study.layout import settings_id
from fmridx.study.requests import Request, requests


class Design:
    def __init__(self, given: Config) -> None:
        self.cohorts = _with_contrasts(given["cohorts"])
        self.config = given | {"cohorts": self.cohorts}  # with every cohort, so that the rules can look any up
        self.own_cohorts = list(self.cohorts)
        self.contrast_of = {f"{name}.{one}": name for name, c in given["cohorts"].items() for one in c["contrasts"]}
        self.inputs = dict.fromkeys(self.cohorts, input_settings(given))  # the study-wide settings that each reads
        self.listed_by = {name: name for name in self.cohorts}  # the cohort whose source each reads
        self.requests = requests(given)
        self.variants = {name: self._add_variant(name, variant_config(given, name)) for name in given["variants"]}

    @property
    def every_request(self) -> list[Request]:
        return [*self.requests, *(request for variant in self.variants.values() for request in variant.requests)]

    def two_step_settings(self, name: str) -> dict[str, Any]:
        """The settings that a folder of two-step fits is named after."""
        sections = [self.config, *(request.analysis.settings for request in self.every_request)]
        found = next(own["two_step"] for own in sections if "two_step" in own and settings_id(own["two_step"]) == name)
        return {key: value for key, value in found.items() if key != "transfer"}

    def protocols(self, cohort: str) -> list[str]:
        """Those under which the cohort may train a classifier of its diagnoses."""
        return sorted(
            {r.analysis.protocol for r in self.every_request if r.trains_on(cohort) and not r.analysis.target}
        )

    def embeds(self, cohort: str) -> bool:
        """Whether LLE may run on the cohort's own mask."""
        return any("lle" in request.analysis.features for request in self.every_request if request.trains_on(cohort))

    def needs(self, cohort: str, *materials: Material) -> bool:
        """Whether some analysis makes features of these from the cohort, or from one that is built on it."""
        built_on = [name for name, other in self.cohorts.items() if cohort in (other["cohorts"] or [])]
        built_on += [name for name, source in self.listed_by.items() if source == cohort != name]
        asked = [r.analysis for r in self.every_request if cohort in r.cohorts or r.trains_on(cohort)]
        return any(a.uses(*materials) for a in asked) or any(self.needs(name, *materials) for name in built_on)

    def _add_variant(self, variant: str, config: Config) -> "Variant":
        """A cohort that the variant leaves alone keeps its name, and so its files."""
        cohorts, inputs = _with_contrasts(config["cohorts"]), input_settings(config)

        def changed(name: str) -> bool:
            same = (cohorts[name], inputs) == (self.cohorts.get(name), self.inputs.get(name))
            return not same or any(map(changed, cohorts[name]["cohorts"] or []))

        names = {name: f"{name}~{variant}" if changed(name) else name for name in cohorts}
        for name, new in names.items():
            if new != name:
                members = cohorts[name]["cohorts"]
                self.cohorts[new] = cohorts[name] | {"cohorts": members and [names[member] for member in members]}
                self.inputs[new] = inputs
                same_simulation = cohorts[name]["source"] == "simulated" and cohorts[name] == self.cohorts.get(name)
                self.listed_by[new] = name if same_simulation else new
                self.contrast_of |= {new: names[self.contrast_of[name]]} if name in self.contrast_of else {}
        renamed = [
            r._replace(
                analysis=replace(r.analysis, train=names.get(r.analysis.train or "")),
                cohorts=[names[c] for c in r.cohorts],
            )
            for r in requests(config)
        ]
        return Variant(config, names, renamed)


class Variant(NamedTuple):
    config: Config
    cohorts: dict[str, str]  # each cohort's name under the variant
    requests: list[Request]


def _with_contrasts(cohorts: Config) -> Config:
    """A cohort with contrasts keeps all their groups. Each contrast is a further cohort, which relabels some of it."""
    result = {}
    for name, cohort in cohorts.items():
        sides = {
            key: {"control": cohort["control"]} | {k: v for k, v in own.items() if v}
            for key, own in cohort["contrasts"].items()
        }
        groups = list(dict.fromkeys(g for own in sides.values() for g in (own["control"], *own["patient"])))
        result[name] = cohort | ({"control": groups[0], "patient": groups[1:]} if sides else {})
        plain = blank_cohort("pooled") | {"cohorts": [name], "mask": cohort["mask"]}
        result |= {f"{name}.{key}": plain | own for key, own in sides.items()}
    return result
