"""Writing a benchmark's tables into docs/results.md, each between its `<!-- topic part -->` and `<!-- end -->`."""

import re
import sys
from collections.abc import Callable

import pandas as pd

from benchmarks.measure import ROOT
from fmridx.markdown import markdown

PAGE = ROOT / "docs" / "results.md"


def rewrite(topic: str, parts: list[Callable[[], pd.DataFrame]]) -> None:
    """Run the parts that the command line names, or else all."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            mark, table = f"<!-- {topic} {part.__name__} -->", markdown(part().fillna(""), "").strip()
            print(f"{mark}\n\n{table}\n\n<!-- end -->", flush=True)
            before, _, after = re.split(f"({mark}.*?<!-- end -->)", PAGE.read_text(), flags=re.DOTALL)
            PAGE.write_text(f"{before}{mark}\n\n{table}\n\n<!-- end -->{after}")
