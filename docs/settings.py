"""Write config/README.md from the schemas: `make settings`."""

import json
from collections.abc import Iterator

from fmridx.bundle import ROOT
from fmridx.study.requests import DEFAULT_ANALYSES
from fmridx.study.schema import Schema, config_schema

PAGE = ROOT / "config" / "README.md"
INTRODUCTION = """\
# Settings

```yaml
cohorts:
  mine: {source: sheet, sheet: subjects.tsv, control: healthy}
  nyu: {source: abide, site: NYU}
  both: {source: pooled, cohorts: [mine, nyu]}
analyses:
  first: {features: correlation, classifier: forward_svm, protocol: kfold}
  from_nyu: {features: tangent, classifier: logistic, protocol: transfer, train: nyu, cohorts: [mine]}
primary: first
```

Name your file with `--configfile`; later files change earlier ones, key by key. A config with `cohorts` stands
alone. One without them adjusts `config/config.yaml`, which in a clone is the demo; its `analyses` replace that file's.
Paths are relative to the working directory. An unknown key is an error. An analysis may have its own `seed`,
`kfold`, `max_components` or method section. `make settings` writes this page.
"""


def settings(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Schema]]:
    for key, part in schema.get("properties", {}).items():
        if part.get("inherited"):
            continue
        yield prefix + key, part
        yield from settings(part, f"{prefix}{key}.")
        if isinstance(each := part.get("additionalProperties"), dict):
            yield from settings(each, f"{prefix}{key}.NAME.")


def _choices(schema: Schema) -> list[str]:
    return schema.get("enum", schema.get("names", []))


def row(name: str, schema: Schema) -> str:
    default = schema.get("default")
    shown = "" if default in (None, {}, []) else f"`{json.dumps(default).replace(chr(34), '')}`"
    choices = ", ".join(f"`{value}`" for value in _choices(schema.get("items", schema)) if value)
    return f"| `{name}` | {shown} | {' '.join(schema['description'].split())}{choices and f' Values: {choices}.'} |\n"


def page() -> str:
    defaults = "".join(
        f"| `{name}` | {', '.join(a['features'])} | {a['classifier']} | {a['protocol']} | {'yes' * a['headline']} |\n"
        for name, a in DEFAULT_ANALYSES.items()
    )
    return (
        f"{INTRODUCTION}\n## Every setting\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
        + "".join(row(*setting) for setting in settings(config_schema()))
        + "\n## The default analyses\n\nEach runs on the cohorts that suit it.\n\n"
        + f"| Name | Features | Classifier | Protocol | Headline |\n|---|---|---|---|---|\n{defaults}"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
