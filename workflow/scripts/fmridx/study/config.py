"""The study's config: which files count, and whether they make sense."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from fmridx.bundle import ROOT
from fmridx.errors import InputError
from fmridx.limits import MAX_RADIUS, embedding_megabytes
from fmridx.methods.analysis import Analysis, other_than
from fmridx.methods.feature_sets import Material
from fmridx.sources.catalog import misplaced_settings
from fmridx.study.requests import DEFAULT_ANALYSES, DEFAULT_PRIMARIES
from fmridx.study.schema import (
    analysis_settings,
    config_schema,
    conform,
    mistakes,
    read_schema,
    suggestion,
    text_settings,
)

Config = dict[str, Any]
DEFAULT_CONFIG = Path("config/config.yaml")
USUAL_VOXELS = 68_000
_SAFE_NAME = re.compile(r"[A-Za-z0-9][\w-]*(\.[\w-]+)*", re.ASCII)


def study_config(given: Config, files: Sequence[str | Path]) -> Config:
    """The config of a run. `given` is what the command line and its config `files` say.

    Unless that names cohorts, it is laid over the working directory's config/config.yaml, or else the demo's.
    """
    given = _restore_text(given, files)
    given = {str(key).lower(): value for key, value in given.items()}
    if "cohorts" not in given:
        path = DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else ROOT / DEFAULT_CONFIG
        base = read_config(path)
        if "analyses" in given:
            base = {key: value for key, value in base.items() if key not in ("analyses", "primary")}
        given, files = _merge(base, given), [*files, path]
    return load_config(given, source=", ".join(map(str, files)) or "config")


def is_demo(given: Config, config: Config) -> bool:
    """Whether the run is the demo only because nobody named another study."""
    named = "cohorts" in {str(key).lower() for key in given}
    own = DEFAULT_CONFIG.exists() and not DEFAULT_CONFIG.samefile(ROOT / DEFAULT_CONFIG)
    return not named and not own and all(cohort["source"] == "simulated" for cohort in config["cohorts"].values())


def load_config(given: Config, source: str = "config") -> Config:
    """Validate, and fill in every default."""
    schema = config_schema()
    config = conform(given, schema)
    problems = list(mistakes(config, schema)) or list(_contradictions(config))
    if problems:
        raise InputError(*(f"{source}: {problem}" for problem in problems))
    return config


def variant_config(config: Config, name: str) -> Config:
    """The study under one of its variants. A setting of analyses changes the leading one, and one of cohorts each."""
    changes, properties = config["variants"][name], config_schema()["properties"]
    of_analyses = {key: changes[key] for key in analysis_settings() - {"cohorts"} if key in changes}
    of_cohorts = {key: changes[key] for key in blank_cohort("pooled").keys() - properties.keys() if key in changes}
    asked = config["analyses"] or DEFAULT_ANALYSES
    leading = [config["primary"]] if config["primary"] else [key for key in asked if asked[key]["headline"]][:1]
    if not config["analyses"] and not config["primary"]:
        leading = list(DEFAULT_PRIMARIES)
    analyses = asked | {key: _merge(asked[key], of_analyses) for key in leading}
    cohorts = {
        key: _merge(cohort, {k: v for k, v in of_cohorts.items() if not misplaced_settings(key, cohort | {k: v})})
        for key, cohort in config["cohorts"].items()
    }
    if (
        of_cohorts
        and cohorts == config["cohorts"]
        and any(v != c[k] for c in cohorts.values() for k, v in of_cohorts.items())
    ):
        raise InputError(f"`variants.{name}`: no cohort's source takes `{'`, `'.join(of_cohorts)}`. Remove it.")
    rest = {key: value for key, value in changes.items() if key not in of_analyses | of_cohorts}
    varied: Config = _merge(config | {"analyses": analyses, "cohorts": cohorts}, rest) | {"variants": {}}
    return load_config(varied, source=f"variants.{name}")


def blank_cohort(source: str) -> Config:
    return conform({"source": source}, config_schema()["properties"]["cohorts"]["additionalProperties"])


def input_settings(config: Config) -> Config:
    """The study-wide settings that sources and cohorts read."""
    keys = [*read_schema("inputs")["properties"], "seed", "covariates"]
    return {key: config[key] for key in keys if key != "cohorts"}


def _contradictions(config: Config) -> Iterator[str]:
    cohorts, analyses = config["cohorts"] or {}, config["analyses"]
    if not cohorts:
        yield "`cohorts` is empty. Name at least one."
    for name in [*cohorts, *analyses, *config["variants"], *(key for c in cohorts.values() for key in c["contrasts"])]:
        if not _SAFE_NAME.fullmatch(name):
            yield f"`{name}` becomes a file name. Use letters, digits, `_` and `-` only."
    named = [(f"cohorts.{name}", cohort.get("cohorts") or []) for name, cohort in cohorts.items()]
    named += [(f"analyses.{name}", [*a["cohorts"], a["train"]]) for name, a in analyses.items()]
    contrasts = [f"{name}.{key}" for name, cohort in cohorts.items() for key in cohort["contrasts"]]
    for where, names in named:
        for name in filter(None, names):
            if name not in cohorts and not (where.startswith("analyses") and name in contrasts):
                yield f"`{where}` names the unknown cohort `{name}`. {suggestion(name, cohorts)}"
    for name, cohort in cohorts.items():
        yield from misplaced_settings(name, cohort)
        for key, contrast in cohort["contrasts"].items():
            if not (contrast["control"] or cohort["control"]):
                yield f"`cohorts.{name}.contrasts.{key}` has no `control`. Name that group."
            if f"{name}.{key}" in cohorts or cohort["patient"] or cohort["source"] == "pooled":
                yield f"Cohort {name}: `contrasts` go with neither `patient`, pooling, nor a cohort named {name}.{key}."
        if name in _pooled(cohorts, name, len(cohorts)):
            yield f"Cohort {name} pools itself. Take it out of its `cohorts`."
    if (radius := config["lle"]["radius"]) > MAX_RADIUS:
        gigabytes = embedding_megabytes(USUAL_VOXELS, radius, config["max_components"], 200) / 1024
        yield f"`lle.radius`: a 3 mm scan would need about {gigabytes:,.1f} GB. The limit is radius {MAX_RADIUS}."
    for name, analysis in analyses.items():
        yield from (f"`analyses.{name}`: {problem}" for problem in _analysis_problems(analysis, config))
    for name in [
        *config["covariates"],
        *(name for analysis in analyses.values() for name in analysis["adjust"] or []),
        *config["adjust"],
    ]:
        if name.lower() in ("group", "label"):
            yield f"`{name}` is the diagnosis, and would leak. Take it out of `covariates` and `adjust`."
    known = list(analyses or DEFAULT_ANALYSES)
    if config["primary"] and config["primary"] not in known:
        yield f"`primary` names no analysis. {suggestion(config['primary'], known)}"


def _pooled(cohorts: Config, name: str, depth: int) -> set[str]:
    members = set(cohorts.get(name, {}).get("cohorts") or []) if depth else set()
    return members.union(*(_pooled(cohorts, member, depth - 1) for member in members))


def _analysis_problems(entry: Config, config: Config) -> Iterator[str]:
    if entry["model"]:
        if entry["classifier"] or entry["train"] or entry["protocol"] != "kfold" or entry["adjust"]:
            yield "a frozen `model` brings its own method. Keep only `model`, `cohorts` and `headline`."
        return
    if not entry["features"] or not entry["classifier"]:
        yield "give `features` and `classifier`, or a frozen `model`."
        return
    analysis = Analysis.from_config(entry, config)
    learner, volumes = analysis.learner, analysis.uses(Material.VOLUMES)
    if learner.takes_volumes and (len(analysis.features) > 1 or not volumes):
        yield "`volume_lda` takes exactly one of `lle`, `pca` and `original`."
    if not learner.takes_volumes and volumes:
        yield "`lle`, `pca` and `original` need `classifier: volume_lda`."
    if learner.takes_volumes and (entry["adjust"] or entry["harmonise"]):
        yield "`volume_lda` cannot `adjust` or `harmonise`. Remove that setting."
    if analysis.features.count("table") > 1:
        yield "an analysis reads one `table`. Join them into one file."
    if analysis.target and not learner.numbers:
        yield f"`{analysis.classifier}` is binary. For a `target`, use `ridge` or your own regressor."
    if not analysis.target and not learner.diagnoses:
        yield f"`{analysis.classifier}` predicts a number. Name its column as `target`."
    if len(other_than(analysis.target, analysis.adjust)) < len(analysis.adjust):
        yield "the `target` cannot be adjusted for, since its held-out values would leak. Take it out of `adjust`."
    if (analysis.protocol == "transfer") != bool(analysis.train):
        yield "`protocol: transfer` and `train` go together. Give both or neither."
    if analysis.train in entry["cohorts"]:
        yield "the training cohort cannot also be scored. Take it out of `cohorts`."
    if (config["cohorts"].get(analysis.train) or {}).get("contrasts") and not analysis.target:
        yield f"{analysis.train} has several contrasts. Train on one, as `{analysis.train}.NAME`."


class _AsTyped(yaml.SafeLoader):
    """Keeps as text what YAML 1.1 would misread: `0050002` (as octal), `1_2` (as 12), `NO` (as false), `1.10`."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag.endswith(":int") and not re.fullmatch(r"0|-?[1-9]\d*", node.value):
            return node.value
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key, value in node.value:
            if keys.count(key.value) > 1:
                where = f"{key.start_mark.name}, line {key.start_mark.line + 1}"
                raise InputError(f"{where}: `{key.value}` is given twice. Keep one.")
            texts = [] if key.tag.endswith(":merge") else [key]
            if str(key.value).lower() in text_settings() and not value.tag.endswith(":null"):
                texts += value.value if isinstance(value, yaml.SequenceNode) else [value]
            for text in texts:
                if isinstance(text, yaml.ScalarNode):
                    text.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def read_config(path: str | Path) -> Config:
    try:
        with Path(path).open("rb") as stream:
            content = yaml.load(stream, _AsTyped) or {}
    except OSError as error:
        advice = "Check the path, and name any target before `--configfile`."
        raise InputError(f"The config {path} cannot be opened ({error.strerror}). {advice}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} cannot be read as a config. {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. Write each as `name: value`.")
    return content


def _restore_text(given: Config, files: Sequence[str | Path]) -> Config:
    """Snakemake has read the files with a plain YAML reader. Put back the names and values that the user typed,
    except where the command line has replaced them."""

    def restore(value: Any, plain: Any, typed: Any) -> Any:
        if value == plain:
            return typed
        if not all(isinstance(part, dict) for part in (value, plain, typed)):
            return value
        keys = {name: name if name in plain else yaml.safe_load(name) for name in typed}  # as the plain reader has them
        restored = {
            name: restore(value[key], plain.get(key), typed[name]) for name, key in keys.items() if key in value
        }
        return restored | {key: item for key, item in value.items() if key not in keys.values()}

    typed: Config = reduce(_merge, map(read_config, files), {})
    plain: Config = reduce(_merge, (yaml.safe_load(Path(path).read_bytes()) or {} for path in files), {})
    return restore(given, plain, typed)


def _merge(base: Config, given: Config) -> Config:
    def merged(key: str, value: Any) -> Any:
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        return _merge(base[key], value) if both else value

    return base | {key: merged(key, value) for key, value in given.items()}
