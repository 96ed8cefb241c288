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
from fmridx.methods.classifiers import CLASSIFIERS
from fmridx.methods.feature_sets import FEATURE_SETS, Material
from fmridx.sources.catalog import misplaced_settings
from fmridx.study.requests import DEFAULT_ANALYSES
from fmridx.study.schema import config_schema, conform, mistakes, read_schema, suggestion, text_settings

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


def input_settings(config: Config) -> Config:
    """The study-wide settings that sources and cohorts read."""
    keys = [*read_schema("inputs")["properties"], "seed", "covariates"]
    return {key: config[key] for key in keys if key != "cohorts"}


def _contradictions(config: Config) -> Iterator[str]:
    cohorts, analyses = config["cohorts"] or {}, config["analyses"]
    if not cohorts:
        yield "`cohorts` is empty. Name at least one."
    for name in [*cohorts, *analyses]:
        if not _SAFE_NAME.fullmatch(name):
            yield f"`{name}` becomes a file name. Use letters, digits, `_` and `-` only."
    named = [(f"cohorts.{name}", cohort.get("cohorts") or []) for name, cohort in cohorts.items()]
    named += [(f"analyses.{name}", [*a["cohorts"], a["train"]]) for name, a in analyses.items()]
    for where, names in named:
        for name in filter(None, names):
            if name not in cohorts:
                yield f"`{where}` names the unknown cohort `{name}`. {suggestion(name, cohorts)}"
    for name, cohort in cohorts.items():
        yield from misplaced_settings(name, cohort)
        if name in _pooled(cohorts, name, len(cohorts)):
            yield f"Cohort {name} pools itself. Take it out of its `cohorts`."
    if (radius := config["lle"]["radius"]) > MAX_RADIUS:
        gigabytes = embedding_megabytes(USUAL_VOXELS, radius, config["max_components"], 200) / 1024
        yield f"`lle.radius`: a 3 mm scan would need about {gigabytes:,.1f} GB. The limit is radius {MAX_RADIUS}."
    for name, analysis in analyses.items():
        yield from (f"`analyses.{name}`: {problem}" for problem in _analysis_problems(analysis))
    for name in [*config["covariates"], *(name for analysis in analyses.values() for name in analysis["adjust"])]:
        if name.lower() in ("group", "label"):
            yield f"`{name}` is the diagnosis, and would leak. Take it out of `covariates` and `adjust`."
    known = list(analyses or DEFAULT_ANALYSES)
    if config["primary"] and config["primary"] not in known:
        yield f"`primary` names no analysis. {suggestion(config['primary'], known)}"


def _pooled(cohorts: Config, name: str, depth: int) -> set[str]:
    members = set(cohorts.get(name, {}).get("cohorts") or []) if depth else set()
    return members.union(*(_pooled(cohorts, member, depth - 1) for member in members))


def _analysis_problems(analysis: Config) -> Iterator[str]:
    features, by_volume = analysis["features"], CLASSIFIERS[analysis["classifier"]].takes_volumes
    volumes = [name for name in features if FEATURE_SETS[name].made_from is Material.VOLUMES]
    if by_volume and (len(features) > 1 or not volumes):
        yield "`volume_lda` takes exactly one of `lle`, `pca` and `original`."
    if not by_volume and volumes:
        yield "`lle`, `pca` and `original` need `classifier: volume_lda`."
    if by_volume and analysis["adjust"]:
        yield "`volume_lda` cannot `adjust`. Remove that setting."
    if (analysis["protocol"] == "transfer") != bool(analysis["train"]):
        yield "`protocol: transfer` and `train` go together. Give both or neither."
    if analysis["train"] in analysis["cohorts"]:
        yield "the training cohort cannot also be scored. Take it out of `cohorts`."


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
