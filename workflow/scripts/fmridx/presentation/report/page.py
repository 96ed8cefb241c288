"""One HTML file that holds everything and opens offline."""

import base64
import platform
import re
from functools import cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from PIL import Image

from fmridx import __version__
from fmridx.bundle import WORKFLOW
from fmridx.files import PathLike, read_table
from fmridx.folders import RESULTS
from fmridx.presentation.report import answer, differences, forests, participants, performance, wording
from fmridx.presentation.report.methods import Methods
from fmridx.presentation.report.references import cited
from fmridx.presentation.report.statistics_text import variant_changes
from fmridx.presentation.report.stored import Cohort, Study, table_file
from fmridx.presentation.report.tripod import checklist
from fmridx.presentation.tables import readable
from fmridx.sources.simulated import planted_edges

PACKAGES = ["numpy", "scipy", "scikit-learn", "numba", "pandas", "nibabel", "nilearn", "matplotlib"]
PIXELS_PER_INCH = 96  # in CSS


class Picture(NamedTuple):
    source: str
    width: int
    title: str
    reason: str  # why there was nothing to draw, in which case the picture only says so


def render(study: Study, paper_files: list[str], code: str) -> str:
    """`paper_files` are the papers' tables and figures to show, and `code` is the library's fingerprint."""
    config, methods = study.config, Methods(study)
    return _template().render(
        study=study,
        config=config,
        paper_files=paper_files,
        published={name: cohort["published"] for name, cohort in config["cohorts"].items()},
        planted={name: planted_edges(c) for name, c in config["cohorts"].items() if c["source"] == "simulated"},
        variant_changes=variant_changes(config["variants"]),
        paragraphs=methods.paragraphs,
        references=cited(" ".join(methods.paragraphs.values())),
        tripod=checklist(methods),
        config_text=re.sub(r"://[^/\s]+@", "://", yaml.safe_dump(config, sort_keys=False, allow_unicode=True)),
        versions={"fmridx": f"{__version__} (code {code})", "Python": platform.python_version()}
        | {name: version(name) for name in PACKAGES},
    )


def sections(cohort: Cohort) -> dict[str, str]:
    """The templates that have something to say of a cohort, in the order that a reader asks, with their headings."""
    mapped = any(len(differences.volume_regions(cohort, task)) for task in cohort.beating_chance)
    found = [
        ("participants", "Who was studied", True),
        ("frozen", "The frozen model", cohort.frozen),
        ("performance", "How well it predicts", cohort.questions),
        ("predictions", "The predictions", cohort.unscored),
        ("trust", "Whether to trust it", cohort.questions),
        ("differences", "What differs", differences.group_tests(cohort) or differences.patterns(cohort) or mapped),
    ]
    return {name: heading for name, heading, present in found if present}


def picture(path: PathLike) -> Picture:
    """A figure, at a fraction of its file's size."""
    with Image.open(path) as image:
        width, notes = round(image.width / image.info["dpi"][0] * PIXELS_PER_INCH), image.info
        image.convert("RGB").save(packed := BytesIO(), "webp", quality=85, method=1)
    source = "data:image/webp;base64," + base64.b64encode(packed.getvalue()).decode()
    return Picture(source, width, notes.get("Title", ""), notes.get("Comment", ""))


def link(path: PathLike) -> str:
    """From the report to another of the study's results."""
    return quote(Path(path).relative_to(RESULTS).as_posix())


def filled(text: pd.DataFrame) -> pd.DataFrame:
    """A table of text, without its empty columns."""
    return text.loc[:, (text != "").any().to_numpy()]


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(WORKFLOW / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"readable": readable, "picture": picture, "link": link, "filled": filled}
    environment.filters["asked"] = answer.asked
    modules = [answer, differences, forests, participants, performance, wording]
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {"table_file": table_file, "read_table": read_table, "sections": sections}
    return environment.get_template("report.html")
