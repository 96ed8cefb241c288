"""The methods text follows every setting that bears on the result, and says nothing of what was not done."""

import re
from contextlib import chdir
from dataclasses import replace
from functools import cache, reduce

import pytest

from docs.settings import settings
from fmridx.presentation.report import data_text, stored
from fmridx.presentation.report.methods import Methods
from fmridx.presentation.report.references import cited
from fmridx.study.config import load_config
from fmridx.study.design import Design
from fmridx.study.facts import read_facts
from fmridx.study.plan import Plan
from fmridx.study.schema import config_schema
from tests.inputs import synthetic
from tests.presentation.studies import ALONE, QUICK, TANGENT, check, run, study_of, write_sheet

pytestmark = pytest.mark.xdist_group("methods text")
LAB, OTHER = "cohorts.lab.", "analyses.other."
SPLIT = {"train": {"patients": 6, "controls": 6}, "test": {"patients": 3, "controls": 3}}
SIMULATED, LLE = {LAB[:-1]: {"source": "simulated"}}, {OTHER[:-1]: {"features": "lle", "classifier": "volume_lda"}}
CAUSAL = {OTHER[:-1]: {"features": "causal", "classifier": "forward_svm"}}
OWN = {OTHER + "classifier": {"import": "sklearn.svm.SVC"}}
TRANSFER = {OTHER + "protocol": "transfer", OTHER + "train": "lab"}
ABIDE, ADHD = ({LAB[:-1]: {"source": source, "site": "NYU"}} for source in ("abide", "adhd200"))
DERIVED = {LAB[:-1]: {"source": "xcpd", "folder": "here", "control": "well"}}
THREE_GROUPS = {LAB + "group_column": "kind", LAB + "patient": ["a"], LAB + "control": "c"}
CONTRAST = THREE_GROUPS | {LAB + "patient": None, LAB + "contrasts": {"x": {"patient": ["a"]}}}


def under(context, prefix, /, **values):
    """Each setting's new value, with the settings under which it matters."""
    return {prefix + name: (value, context) for name, value in values.items()}


# These reach the text through the plan.
PLANNED = {
    **under({}, "", seed=1, covariates=["age"], primary="other", baselines=False, describe=["iq"], adjust=["sex"]),
    **under({}, "", harmonise=True, prevalence=0.1, low_motion_variant=False, learning_curve=False, permutations=19),
    **under({}, "", max_motion=0.5, min_minutes=2, papers=True, variants={"again": {"seed": 1}}),
    **under({}, "effect.", auc=0.8, r=0.5),
    **under({}, "kfold.", folds=4, repeats=3),
    **under({}, "biomarkers.", shuffles=99, splits=7, voxel_atlases=["aal"]),
    **under({"papers": True}, "biomarkers.", seed_region="Insula"),
    **under({}, OTHER, features="partial_correlation", classifier="forward_svm", protocol="loo", cohorts=["lab"]),
    **under({}, OTHER, adjust=["sex"], harmonise=True, repeats=7, headline=False),
    **under({}, "analyses.number.", target="iq"),
    **under(TRANSFER, OTHER, train="more"),
    **under(OWN, OTHER + "classifier.", params={"C": 2}, grid={"C": [1, 2]}, **{"import": "sklearn.svm.LinearSVC"}),
    **under(CAUSAL, "two_step.", skeleton="fas", skeleton_penalty=1, skeleton_threshold=0.1, sparsity=1, fusion=2),
    **under(CAUSAL, "two_step.", fusion_over="sum", max_iter=5),
    **under(CAUSAL | TRANSFER, "two_step.", transfer="refit"),
    **under(CAUSAL, "forward_svm.", alpha=0.01, cv=3),
    **under(LLE, "lle.", radius=1, regularization=0, alignment="sign"),
    **under(LLE, "volume_lda.", grid=3, correction=False),
    **under(LLE, "", max_components=9),
    **under({}, LAB, group_column="dx", columns={"age": "years"}, missing=["99"], site="0", subjects=["labs1"], tr=3),
    **under({}, LAB, scans="bold", layout="region_by_time", filter={"age": {"min": 9}}, regions="aal", mask="m.nii"),
    **under({}, LAB, atlas="schaefer100"),
    **under(DERIVED, LAB, space="T1w", resolution=2, task="rest", session=1, parcellation="Gordon"),
    **under(DERIVED, LAB, entities={"acq": "mb"}),
    **under(ABIDE, LAB, source="adhd200", sample="low_motion"),
    **under(ABIDE, "abide.", pipeline="cpac", strategy="nofilt_global", atlas="cc200"),
    **under(ADHD, "adhd200.", prefix="other", space="MNI152NLin6Asym"),
    **under(SIMULATED, LAB + "simulation.", subjects=9, sites=3, regions=9, time_points=99, effect=0, seed=2),
    **under(SIMULATED, LAB + "simulation.", confound="site"),
    **under({"cohorts.both": {"source": "pooled", "cohorts": ["lab"]}}, "cohorts.both.", cohorts=["lab", "more"]),
}
# These reach it through the checked cohort.
CHECKED = {
    **under({}, LAB, denoise=True),
    **under({LAB + "denoise": True}, "denoise.", strategy="motion", global_signal=True, high_pass=0.02, low_pass=0.2),
    **under({LAB + "denoise": True}, "denoise.", scrub=0.29),
    **under(THREE_GROUPS, LAB, control="b", patient=["b"]),
    **under(CONTRAST, LAB + "contrasts.x.", patient=["b"], control="b"),
    **under({LAB + "holdout": SPLIT}, LAB + "holdout.train.", patients=7, controls=7),
    **under({LAB + "holdout": SPLIT}, LAB + "holdout.test.", patients=4, controls=4),
}
# Where files lie, and what is only shown beside the results. The report's own test has a frozen `model`.
OTHERS = r"mirrors\..*|cache|cohorts\.NAME\.(sheet|folder|published)|analyses\.NAME\.model"
BEFORE = {}  # the text under each context


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("methods")):
        (folder / "moves.tsv").write_text(synthetic.confounds(0, 150))
        columns = {"kind": [*"abc"] * 8, "iq": range(90, 114)}
        lab = write_sheet("lab", 0, **columns, confounds="moves.tsv") | {"denoise": False}
        cohorts = {"lab": lab, "more": write_sheet("more", 1, **columns)}
        cohorts["both"] = {"source": "pooled", "cohorts": ["lab", "more"]}
        number = {"features": "tangent", "classifier": "ridge", "target": "age"}
        analyses = {"main": TANGENT, "other": TANGENT | {"features": "correlation"}, "number": number}
        config = QUICK | {"cohorts": cohorts, "analyses": analyses, "primary": "main"}
        check(config)
        run(config | {"cohorts": {"lab": lab}, "analyses": {"main": TANGENT, "number": number}, "baselines": False})
        scanned = {"kind": "bold", "voxels": 100, "masks": dict.fromkeys(["all", "train"], "mask")}
        return folder, config, {name: replace(read_facts(name), **scanned) for name in cohorts}


def changed(config, changes):
    def put(settings, change):
        (key, _, rest), value = change[0].partition("."), change[1]
        return settings | {key: put(settings.get(key, {}), (rest, value)) if rest else value}

    return reduce(put, changes.items(), config)


def text_of(study):
    return " ".join(Methods(study).paragraphs.values())


def assert_changes(text, context, setting, value):
    if (key := (text.__qualname__, str(context))) not in BEFORE:
        BEFORE[key] = text(context)
    assert BEFORE[key] != text(context | {setting: value})


@pytest.fixture(scope="module")
def read_once():
    """Stands in for the readers of stored results, which are the same in every case."""
    return {name: cache(getattr(stored, name)) for name in ("read_subjects", "read_cells", "read_table")}


def test_no_setting_is_overlooked():
    names = [name for name, _ in settings(config_schema())]
    leaves = {name for name in names if not any(other.startswith(f"{name}.") for other in names)}
    tried = {re.sub(r"^(cohorts|analyses)\.\w+|(contrasts)\.x", r"\1\2.NAME", name) for name in PLANNED | CHECKED}
    assert {name for name in leaves - tried if not re.fullmatch(OTHERS, name)} == set()


@pytest.mark.parametrize("setting", PLANNED)
def test_the_text_follows_a_planned_setting(finished, read_once, setting, monkeypatch):
    (folder, config, facts), (value, context) = finished, PLANNED[setting]
    monkeypatch.chdir(folder)
    for name, reader in read_once.items():
        monkeypatch.setattr(stored, name, reader)
    files = [f"results/biomarkers/lab/{name}" for name in ("edges.tsv", "graph.tsv", "other/regions.tsv")]

    def text(changes):
        return text_of(study_of(Plan(Design(load_config(changed(config, changes))), facts), files))

    assert_changes(text, context, setting, value)


@pytest.mark.parametrize("setting", CHECKED)
def test_the_text_follows_a_setting_of_the_cohort(finished, setting, tmp_path, monkeypatch):
    (folder, config, _), (value, context) = finished, CHECKED[setting]
    monkeypatch.chdir(tmp_path)
    config = config | {"cohorts": {"lab": config["cohorts"]["lab"] | {"sheet": str(folder / "lab.csv")}}}
    config["analyses"] = {"other": TANGENT | {"protocol": "holdout"}}
    config["primary"] = None

    def text(changes):
        study = study_of(check(changed(config, changes)))
        return [*data_text.sizes(study), *data_text.scans(study)]

    assert_changes(text, context, setting, value)


def test_it_names_what_was_done_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = write_sheet(count=30, without=["site", "motion"], partition=["train"] * 18 + ["test"] * 12)
    config = {"cohorts": {"lab": cohort}, "analyses": {"once": TANGENT | {"protocol": "holdout"}}} | ALONE
    text = text_of(run(config))
    assert "16 patients (ill) and 14 controls (well)" in text and "150 volumes at a repetition time of 2 s" in text
    assert "18 to train on and 12 held out" in text and "had no data on head motion" in text
    assert not re.search("famil(y|ies) |cross-validat|same site|ComBat|two-step|displacement", text, re.IGNORECASE)

    cohort = write_sheet(count=30, family=[number // 2 for number in range(30)], motion=[0.1] * 27 + [0.9] * 3)
    config = {"cohorts": {"lab": cohort}, "analyses": {"main": TANGENT}, "max_motion": 0.5, "harmonise": True}
    text = text_of(run(config | ALONE))
    assert "30 listed, 27 " in text and "in 14 families" in text and "A family was always held out together" in text
    assert "3-fold cross-validation" in text and "2 repeats" in text and "39 shuffles of the labels within site" in text


def test_each_citation_has_its_reference(finished, monkeypatch):
    folder, config, facts = finished
    monkeypatch.chdir(folder)
    more = {name: {"features": name, "classifier": "logistic"} for name in ("causal", "reho", "falff")}
    config = changed(
        config, LLE | {"harmonise": True} | {f"analyses.{name}": own for name, own in more.items()} | ABIDE
    )
    text = text_of(study_of(Plan(Design(load_config(config)), facts), ["results/biomarkers/lab/edges.tsv"]))
    references = cited(text)
    citations = set(re.findall(r"([A-Z]\w+)(?: et al\.| and \w+)? ((?:19|20)\d\d)", text))
    assert len(citations) > 12
    assert all(any(author in one and f"({year})" in one for one in references) for author, year in citations)
    assert sum("arXiv" in one for one in references) == 2 and len(references) == len(citations) + 2
