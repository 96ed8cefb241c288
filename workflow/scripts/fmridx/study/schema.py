"""Hold settings to a JSON schema: fill defaults, forgive letter case, and name every mistake."""

import copy
import difflib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import yaml
from jsonschema import Draft202012Validator

from fmridx.bundle import SCHEMAS
from fmridx.methods.classifiers import CLASSIFIERS
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.methods.protocols import PROTOCOLS

Schema = dict[str, Any]
METHOD_SETTINGS = ["seed", "kfold", "two_step", "forward_svm", "lle", "max_components", "volume_lda"]


@cache
def read_schema(name: str) -> Schema:
    return yaml.load((SCHEMAS / f"{name}.schema.yaml").read_bytes(), yaml.CSafeLoader)


@cache
def config_schema() -> Schema:
    """The names of feature sets, classifiers and protocols come from their tables, and an analysis may have its own
    value of each method's setting."""
    methods = read_schema("config")
    analysis = methods["properties"]["analyses"]["additionalProperties"]["properties"]
    analysis["features"]["items"]["names"] = [name for name in FEATURE_SETS if name != "table"]
    analysis["classifier"]["names"] = [name for name in CLASSIFIERS if name != "own"]
    analysis["protocol"]["enum"] = [name for name in PROTOCOLS if name != "frozen"]
    for part in (analysis["features"]["items"], analysis["classifier"]):
        part |= {"if": {"type": "string"}, "then": {"enum": part["names"]}}
    analysis |= {name: _without_defaults(methods["properties"][name]) | {"inherited": True} for name in METHOD_SETTINGS}
    return methods | {"properties": read_schema("inputs")["properties"] | methods["properties"]}


def analysis_settings() -> set[str]:
    return set(config_schema()["properties"]["analyses"]["additionalProperties"]["properties"])


def _without_defaults(schema: Schema) -> Schema:
    parts = {name: _without_defaults(part) for name, part in schema.get("properties", {}).items()}
    return {key: parts if key == "properties" else value for key, value in schema.items() if key != "default"}


@cache
def text_settings() -> frozenset[str]:
    """The names of the settings that take only text, or a list of it."""

    def within(schema: Any) -> Iterator[str]:
        if isinstance(schema, dict):
            for name, part in schema.get("properties", {}).items():
                kinds = {*_kinds(part), *_kinds(part.get("items", {}))}
                if kinds - {"array", "null"} == {"string"}:
                    yield name
                yield from within(part)
            yield from within(schema.get("additionalProperties"))

    return frozenset(within(config_schema()))


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = [str(choice) for choice in choices]
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}."


def conform(value: Any, schema: Schema) -> Any:
    """`value` with defaults filled in, and with what was typed loosely read as the schema means it."""
    kinds = _kinds(schema)
    if isinstance(value, np.generic | np.ndarray | tuple) and kinds:  # from a Python caller
        value = np.asarray(value).tolist()
    if value is None:
        value = copy.deepcopy(schema.get("default"))
    if isinstance(value, dict) and "array" in kinds and "object" not in kinds and "names" in schema.get("items", {}):
        value = [value]
    if isinstance(value, dict):
        return _conform_mapping(value, schema)
    if value is None:
        return None
    if isinstance(value, list):
        return [conform(item, schema.get("items", {})) for item in value]
    if choices := schema.get("enum", schema.get("names")):
        options = {str(option).lower(): option for option in choices}
        return options.get(str(value).strip().lower(), value)
    if "array" in kinds and set(kinds) <= {"array", "null"}:
        return conform([value], schema)
    if "string" in kinds and set(kinds) <= {"string", "array", "null"}:
        return str(value).strip()
    if isinstance(value, str) and "string" not in kinds:
        with suppress(ValueError, KeyError):
            if "boolean" in kinds:
                return {"true": True, "false": False}[value.strip().lower()]
            number = float(value)  # YAML reads 1e-3 as text
            return int(number) if number.is_integer() and "integer" in kinds else number
    return int(value) if "integer" in kinds and isinstance(value, float) and value.is_integer() else value


def _conform_mapping(given: dict[Any, Any], schema: Schema) -> dict[str, Any]:
    known, other = schema.get("properties", {}), schema.get("additionalProperties")
    result = {key: conform(None, part) for key, part in known.items() if "default" in part}
    for key, value in given.items():
        key = str(key).strip()
        key = key.lower() if key.lower() in known else key
        result[key] = conform(value, known.get(key, other if isinstance(other, dict) else {}))
    return result


def mistakes(value: Any, schema: Schema) -> Iterator[str]:
    for error in Draft202012Validator(schema).iter_errors(value):
        path = [str(step) for step in error.absolute_path if not isinstance(step, int)]
        if error.validator == "additionalProperties":
            known = error.schema.get("properties", {})
            for key in sorted(error.instance.keys() - known.keys()):
                yield f"`{'.'.join([*path, key])}` is not a setting. {suggestion(key, known)}"
        elif error.validator == "enum":
            advice = suggestion(str(error.instance), error.validator_value)
            yield f"`{'.'.join(path)}` cannot be `{error.instance}`. {advice}"
        else:
            yield f"`{'.'.join(path)}`: {error.message}."
