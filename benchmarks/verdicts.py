"""How often the verdict is fooled, on simulated cohorts and on real scans with made-up labels.

Run `python -m benchmarks.verdicts [PART ...]`. Each part rewrites its table in docs/results.md.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.abide import load_abide
from benchmarks.pages import rewrite
from fmridx import evaluate
from fmridx.predictions.held_out import predict
from fmridx.scores.comparison import compare
from fmridx.scores.power import power
from fmridx.scores.scored import Scored
from fmridx.scores.significance import corrected, permutation_test
from fmridx.stats import LEVEL
from fmridx.stats.multiple import holm
from tests.cohorts import analysis_of, noise_dataset
from tests.scores.situations import FURTHER, NO_EFFECT, QUICK, TRUE_EFFECT, judged

COHORTS, LIMIT = 200, 0.07
SIX_SITES = ["NYU", "UM_1", "USM", "UCLA_1", "PITT", "YALE"]


def _shares(name: str, results: list) -> dict[str, str]:
    outcomes = Counter(result.outcome for result in results)
    return {"situation": name, "cohorts": str(len(results))} | {
        key: f"{outcomes[key] / len(results):.1%}" for key in ("separates", "confounded")
    }


def _situation(situation: Callable) -> dict[str, str]:
    """The further situations get half the cohorts, and more if that leaves them above the limit."""
    results = [judged(situation, seed) for seed in range(COHORTS // 2 if situation in FURTHER else COHORTS)]
    if situation in FURTHER and np.mean([result.outcome == "separates" for result in results]) > LIMIT:
        results += [judged(situation, len(results) + more) for more in range(COHORTS)]
    row = _shares(situation.__name__.replace("_", " ").capitalize(), results)
    print(row, file=sys.stderr)
    return row


def simulated() -> pd.DataFrame:
    return pd.DataFrame(map(_situation, NO_EFFECT + TRUE_EFFECT))


def real() -> pd.DataFrame:
    subjects, series = load_abide()
    controls = subjects[subjects["label"] == 0]

    def run(drawn: pd.DataFrame, seed: int, kept: object = 1, **settings: object) -> object:
        lengths = [
            round(len(series[row]) * share) for row, share in zip(drawn.index, kept * np.ones(len(drawn)), strict=True)
        ]
        data = [series[row][:length] for row, length in zip(drawn.index, lengths, strict=True)]
        quick = QUICK | {"kfold": {"folds": 5, "repeats": 1}, "seed": seed} | settings
        return evaluate(data, drawn["label"], drawn[["site", "age", "sex", "motion"]], **quick)

    def random_labels(seed: int) -> object:
        drawn, rng = controls[controls["site"].isin(["NYU", "UM_1"])], np.random.default_rng(seed)
        return run(drawn.assign(label=1 * (rng.random(len(drawn)) < np.where(drawn["site"] == "NYU", 0.8, 0.2))), seed)

    def cut_short(seed: int) -> object:
        drawn, rng = controls[controls["site"] == "NYU"], np.random.default_rng(seed)
        labels = rng.permutation(np.arange(len(drawn)) % 2)
        return run(drawn.assign(label=labels), seed, np.where(labels, rng.uniform(0.55, 0.8, len(drawn)), 1))

    def uneven(seed: int, share: float) -> object:
        """Each site gives as many subjects at every share. The patients' share alternates between the sites."""
        parts = []
        for number, site in enumerate(SIX_SITES):
            groups = [group for _, group in subjects[subjects["site"] == site].groupby("label")]
            size, patients = min(map(len, groups)) / 0.8, share if (number + seed) % 2 else 1 - share
            parts += [
                g.sample(int(size * s), random_state=seed)
                for g, s in zip(groups, (1 - patients, patients), strict=True)
            ]
        return run(pd.concat(parts), seed, permutations=0)

    cases = {
        "NYU and UM controls with random labels, 80% against 20% patients": [random_labels(seed) for seed in range(20)],
        "NYU controls, of whom the patients keep 55-80% of their volumes": [cut_short(seed) for seed in range(10)],
    }
    for share in (0.5, 0.7, 0.8):
        name = f"Six sites with real diagnoses, shares of {share:.0%} and {1 - share:.0%}; not tested"
        cases[name] = [uneven(seed, share) for seed in range(10)]
    return pd.DataFrame(
        _shares(name, results)
        | ({"separates": "", "confounded": ""} if "not tested" in name else {})
        | {
            title: f"{np.mean([r.scores[key] for r in results]):.3f}"
            for title, key in (("AUC", "auc"), ("pooled AUC", "pooled_auc"))
        }
        for name, results in cases.items()
    )


def _tested(data: object, seed: int, shuffles: int) -> tuple[Scored, dict]:
    analysis = analysis_of(seed=seed, kfold=QUICK["kfold"])
    scored = Scored.of(predict(analysis, data).predictions)
    return scored, permutation_test(analysis, data, scored, (), shuffles)


def _corrections(shift: float) -> str:
    """Three analyses whose features overlap."""
    found = []
    for seed in range(COHORTS):
        tests = []
        for view in range(3):
            data = noise_dataset(seed, 20, 20, columns=20, shift=shift)
            data.features["correlation"] += 0.4 * np.random.default_rng([seed, view]).normal(size=(40, 20))
            tests.append(_tested(data, seed, 99)[1])
        found.append([corrected(tests).min(), holm(np.array([test["p"] for test in tests])).min()])
    ours, holms = np.mean(np.array(found) <= LEVEL + 1e-12, axis=0)
    return f"{ours:.0%} (Holm's method: {holms:.0%})"


def _false_gains() -> str:
    """Two independent feature sets of one quality."""
    p = []
    for seed in range(COHORTS):
        first, second = (noise_dataset(seed, 50, 50, 40, shift=0.6) for _ in range(2))
        X = second.features["correlation"]
        X[:] = np.random.default_rng([seed, 1]).normal(size=X.shape)
        X[:, :3] += 0.6 * second.subjects[["label"]].to_numpy()
        p.append(compare(_tested(first, seed, 0)[0], _tested(second, seed, 0)[0])["auc_gain_p"])
    return f"{np.mean(np.array(p) < LEVEL):.0%}"


def _detected(n: int, shifts: np.ndarray) -> tuple[str, str]:
    """Finds the shift at which the mean AUC is the stated one, and then tests new cohorts with it."""
    trials = [_tested(noise_dataset(seed, n // 2, n // 2, 40, shift), seed, 0)[0] for seed, shift in enumerate(shifts)]
    stated = np.median([power(scored, 0.7)["detectable"] for scored in trials])
    shift = np.interp(stated, np.polyval(np.polyfit(shifts, [scored.value for scored in trials], 1), shifts), shifts)
    cohorts = {seed: noise_dataset(seed, n // 2, n // 2, 40, shift) for seed in range(COHORTS, COHORTS + len(shifts))}
    passed = [_tested(data, seed, 39)[1]["p"] <= LEVEL for seed, data in cohorts.items()]
    return f"The detectable AUC, stated as {stated:.2f} for {n} subjects, is found", f"{np.mean(passed):.0%}"


def claims() -> pd.DataFrame:
    rows = [
        ("One of three corrected analyses passes, with no effect", _corrections(0)),
        ("The same, with a true effect", _corrections(0.7)),
        ("One of two equally good feature sets is called better", _false_gains()),
        _detected(60, np.linspace(0.6, 1.1, COHORTS // 2)),
        _detected(160, np.linspace(0.35, 0.65, COHORTS // 2)),
    ]
    return pd.DataFrame(rows, columns=["claim", "share of cohorts"])


if __name__ == "__main__":
    rewrite("verdicts", [simulated, real, claims])
