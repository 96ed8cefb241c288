"""Run the workflow as a user would."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[2]


def command(folder, *arguments, config=None, base=(), root=ROOT):
    folder.mkdir(parents=True, exist_ok=True)
    line = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", "--snakefile", root / "Snakefile"]
    if config is not None:
        (folder / "study.yaml").write_text(yaml.safe_dump(config))
        line += ["--configfile", *base, folder / "study.yaml"]
    return [*line, "--directory", folder]


def snakemake(folder, *arguments, succeeds=True, **options):
    """Everything that the run printed."""
    done = subprocess.run(command(folder, *arguments, **options), capture_output=True, text=True, timeout=3600)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def jobs(output):
    """How many jobs of each rule ran, or would run."""
    found = Counter(re.findall(r"^ *(?:local)?(?:rule|checkpoint) (\w+):", output, re.MULTILINE))
    return {rule: n for rule, n in found.items() if rule not in ("default", "all", "accuracy", "paper_tables")}


def table(folder, name):
    return pd.read_csv(folder / "results" / name, sep="\t", keep_default_na=False, na_values=[""])
