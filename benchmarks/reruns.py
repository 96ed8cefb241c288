"""Random sequences of edits to a small simulated study. After each, a rerun must equal a fresh run.

python -m benchmarks.reruns [SEEDS [ROUNDS]]
"""

import sys
import tempfile
from pathlib import Path

from tests.workflow.editing import EditedStudy

TARGETS = ["all", "all", "accuracy", "cohorts", "results/tables/verdicts.tsv"]


def main(seeds: int = 5, rounds: int = 6) -> None:
    print("| Seed | Edits | Target | Files equal to a fresh run's |\n|---|---|---|---|")
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as home:
            study = EditedStudy(Path(home, "study"), seed)
            study.run("all")
            for _ in range(rounds):
                edits, target = study.edit(study.random.randint(1, 3)), study.random.choice(TARGETS)
                print(f"| {seed} | {', '.join(edits)} | {target} | ", end="", flush=True)
                print(f"{study.check(target, ['all'])} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
