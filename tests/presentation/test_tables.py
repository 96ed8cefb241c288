import numpy as np
import pandas as pd

from fmridx.files import read_table
from fmridx.presentation.published import published_accuracy
from fmridx.presentation.tables import save_table


def test_each_format_keeps_text_as_text(tmp_path):
    names = ["<b>x</b>", "a_b & $c$", "NA", "007", "one|two\\"]
    table = pd.DataFrame({"group": names, "accuracy": 0.625, "accuracy_low": 0.5, "accuracy_high": 0.75, "p": np.nan})
    save_table(tmp_path / "t", table, "100% <real>")
    assert read_table(tmp_path / "t.tsv")["group"].tolist() == names
    markdown, latex = ((tmp_path / f"t.{ending}").read_text() for ending in ("md", "tex"))
    assert r"| \<b\>x\</b\> | 62.5% (50.0% to 75.0%) |" in markdown
    assert r"| a_b \& \$c\$ |" in markdown and r"| one\|two\\ |" in markdown
    assert r"a\_b \& \$c\$ & 62.5\% (50.0\% to 75.0\%) \\" in latex
    assert r"\caption{100\% \textless{}real\textgreater{}}" in latex


def test_a_published_value_stands_only_beside_its_own_site_and_method():
    rows = [
        ("nyu", "", "causal", "forward_svm", "loo", 0.82),
        ("nyu", "um", "causal", "forward_svm", "transfer", 0.65),
        ("nyu", "mine", "causal", "forward_svm", "transfer", np.nan),
        ("nyu", "", "causal", "logistic", "loo", np.nan),
        ("mine", "", "causal", "forward_svm", "loo", np.nan),
        ("cobre", "", "pca", "volume_lda", "holdout", 0.8),
    ]
    scores = pd.DataFrame(rows, columns=["cohort", "train", "features", "classifier", "protocol", "expected"])
    table = published_accuracy(scores, {"nyu": "NYU", "um": "UM", "mine": None, "cobre": "COBRE"})
    np.testing.assert_array_equal(table["published_accuracy"], table["expected"])
