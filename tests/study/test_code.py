"""An edit changes a job's fingerprint exactly when it can change the job's result."""

import pytest

from fmridx.bundle import WORKFLOW
from fmridx.study import code

FILES = {
    "job.py": '"""A job."""\nfrom fmridx.maths import double\nfrom fmridx import whole\nprint(double(1), whole.ONE)\n',
    "catching.py": "from fmridx.maths import double\ntry:\n    double(1)\nexcept InputError as e:\n    print(e)\n",
    "fmridx/__init__.py": "",
    "fmridx/whole.py": "ONE = 1\n",
    "fmridx/lazy.py": "def offset():\n    return 10\n",
    "fmridx/named.py": "def run():\n    return 20\n",
    "fmridx/style.py": "import plots\nplots.use('dark')\nCOLOUR = 'red'\n",
    "fmridx/table.tsv": "a\t1\n",
    "fmridx/maths.py": '''"""Sums."""
import numpy as np
from fmridx.style import COLOUR
FACTOR = 2
UNUSED = 3
HOOKS = []
def double(x):
    """Twice."""
    from fmridx.lazy import offset
    if x < 0:  # a comment
        raise ValueError(f"{x} is negative")
    x += 1
    return np.abs(x) * FACTOR + offset() + len("text") + len(HOOKS)
@HOOKS.append
def hook():
    return 30
def other():
    return 40, COLOUR
''',
}


@pytest.fixture
def changes(tmp_path, monkeypatch):
    monkeypatch.setattr(code, "LIBRARY", tmp_path / "fmridx")
    (tmp_path / "fmridx").mkdir()

    def forget():
        for function in vars(code).values():
            getattr(function, "cache_clear", lambda: None)()

    def fingerprint(script, old="", new=""):
        forget()
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new))
        return code.fingerprint(tmp_path / script, "named.py", "*.tsv")

    def changes(old, new, script="job.py"):
        assert sum(text.count(old) for text in FILES.values()) == 1
        return fingerprint(script) != fingerprint(script, old, new)

    yield changes
    forget()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A job.", "The job."),
        ('"""Sums."""', ""),
        ('    """Twice."""\n', ""),
        ("a comment", "another"),
        ("FACTOR = 2", "\n\nFACTOR = (2)"),
        ("is negative", "is below zero"),
        ("UNUSED = 3", "UNUSED = 4\nNEW = 5"),
        ("return 40", "return 41"),
        ("'red'", "'blue'"),
        ("import numpy as np", "import os, numpy as np"),
    ],
)
def test_an_edit_that_cannot_change_the_result_is_ignored(changes, old, new):
    assert not changes(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("print(double(1)", "print(double(2)"),
        ("FACTOR = 2", "FACTOR = 2.0"),
        ("UNUSED = 3", "FACTOR += 1"),
        ("x < 0", "x <= 0"),
        ("    x += 1", "        x += 1"),
        ('"text"', '"other text"'),
        ("raise ValueError", "raise KeyError"),
        ("import numpy as np", "import cupy as np"),
        ("return 10", "return 11"),
        ("return 20", "return 21"),
        ("return 30", "return 31"),
        ("ONE = 1", "ONE = -1"),
        ("'dark'", "'light'"),
        ("a\t1", "a\t2"),
    ],
)
def test_an_edit_that_can_change_the_result_is_seen(changes, old, new):
    assert changes(old, new)


def test_a_message_counts_for_a_job_that_keeps_it(changes):
    assert changes("is negative", "is below zero", script="catching.py")


@pytest.mark.parametrize("script", ["embed", "lle_reference", "baseline_volumes", "series", "two_step"])
def test_the_heavy_jobs_depend_on_no_message_and_not_on_the_sheet_reader(script):
    reached = code._reachable({code.Name(WORKFLOW / "scripts" / f"{script}.py", code.EVERYTHING)})
    files = {name.module.name for name in reached if code._definition(name).logic}
    assert "store.py" in files and not files & {"participants.py", "sheet.py"}
    assert not [name for name in reached if code._definition(name).keeps_errors]
