"""Run the benchmarks and rewrite their tables in docs/performance.md: `python -m benchmarks.run [TOPIC ...]`."""

import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from importlib import import_module

import pandas as pd

from benchmarks.measure import ROOT, NoData, Row, peak_megabytes

TOPICS = ["studies", "two_step", "lle", "stages"]
PAGE = ROOT / "docs" / "performance.md"
HEADER = "| Stage | Input | Seconds | Peak MB | Alternative | Its seconds | Ratio | Note |\n" + "|---" * 8 + "|\n"


def measure(case: Callable[[], Row | list[Row]]) -> list[Row]:
    try:
        result = case()
    except NoData as reason:
        print(f"Skipped {case.__name__}: {reason}")
        return []
    rows = result if isinstance(result, list) else [result]
    for row in rows:
        row.megabytes = row.megabytes or peak_megabytes()
    return rows


def missed(row: Row) -> bool:
    return bool(row.target and row.alternative_seconds and row.alternative_seconds / row.seconds < row.target)


def line(row: Row) -> str:
    def seconds(value: float) -> str:
        return f"{value:.0f}" if value >= 10 else f"{value:.2g}"

    theirs = ratio = ""
    if row.alternative_seconds:
        theirs, ratio = seconds(row.alternative_seconds), f"{seconds(row.alternative_seconds / row.seconds)}x"
        ratio += f" (**under {row.target:g}x**)" if missed(row) else ""
    memory = "" if pd.isna(row.megabytes) else f"{row.megabytes:,.0f}"
    cells = [row.stage, row.data, seconds(row.seconds), memory, row.alternative, theirs, ratio, row.note]
    return f"| {' | '.join(cells)} |\n"


def main() -> None:
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    misses = []
    for topic in sys.argv[1:] or TOPICS:
        rows: list[Row] = []
        for case in import_module(f"benchmarks.{topic}").CASES:
            with multiprocessing.get_context("spawn").Pool(1) as process:
                measured = process.apply(measure, [case])
            print(*map(line, measured), sep="", end="", flush=True)
            rows += measured
        before, _, after = re.split(f"(<!-- {topic} -->.*?<!-- end -->)", PAGE.read_text(), flags=re.DOTALL)
        PAGE.write_text(f"{before}<!-- {topic} -->\n\n{HEADER}{''.join(map(line, rows))}\n<!-- end -->{after}")
        misses += [row.stage for row in rows if missed(row)]
    sys.exit(f"Slower than the target: {', '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()
