"""A verdict in plain words, for one cohort and one thing to predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fmridx.files import PathLike, read_table
from fmridx.scores.confounds import Confounds, examine
from fmridx.scores.nuisance import title
from fmridx.scores.outcome import Finding, decide
from fmridx.scores.results import Result
from fmridx.scores.significance import p_text
from fmridx.stats import LEVEL


@dataclass
class Verdict:
    rows: pd.DataFrame  # of the trust table: the analyses of this cohort and target
    row: pd.Series  # that of the analysis which leads
    lead: Result

    @classmethod
    def of(cls, rows: pd.DataFrame, results: list[Result]) -> "Verdict":
        """The primary analysis leads. Without one, the least corrected p does, and then the config's order."""
        order = {"primary": False, "no_fmri": True, "p_corrected": True, "added": True}
        ranked = rows.assign(no_fmri=rows["features"] == "covariates")
        row = ranked.sort_values(list(order), ascending=list(order.values()), kind="stable").iloc[0]
        return cls(rows, row, results[row.name])

    @classmethod
    def on(cls, result: Result, trust: PathLike) -> "Verdict | None":
        """The verdict that one result would give, from the study's trust table. None if it has no score there."""
        table, task = read_table(trust, text=["note", "compared_with"]), result.task
        rows = table[(table["cohort"] == task.cohort) & (table["target"] == (task.analysis.target or ""))]
        own = rows[rows["analysis"] == task.name].assign(no_fmri=task.analysis.only_covariates)
        return cls(rows, own.iloc[0], result) if len(own) and result.scored.subjects["label"].nunique() > 1 else None

    @cached_property
    def confounds(self) -> Confounds | None:
        scored, cohort = self.lead.scored, self.lead.subjects.dropna(subset="label")
        return examine(scored, cohort, self.lead.task.covariates) if scored.comparable else None

    @cached_property
    def finding(self) -> Finding:
        return decide(self.row, self.confounds)

    @property
    def headline(self) -> str:
        row, found, target = self.row, self.confounds, self.row["target"]
        source = "the table" if self.row["features"] == "table" else "fMRI"
        claim = f"{source} predicts {target}" if target else f"{source} separates patients from controls"
        outcome = target or "the group"
        match self.finding:
            case Finding.NO_FMRI:
                return "No analysis of fMRI was run, only of covariates."
            case Finding.SITES_COINCIDE:
                return f"Nothing can be concluded: {outcome} never varies within a site, so the two cannot be parted."
            case Finding.SPLIT if found:
                return f"Nothing can be concluded: {outcome} can be told from {listed(found.splitting)} alone."
            case Finding.FOLLOWS if found:
                named = [name for name in found.followed if name in found.differing] or found.followed
                return (
                    f"The scores follow {listed(named) if named else 'the covariates taken together'}, and beyond that "
                    f"there is no good evidence that {claim}."
                )
            case Finding.CANNOT_SHUFFLE:
                return "Nothing can be concluded: these sites and families leave no label that can be shuffled."
            case Finding.NO_TEST:
                return "No permutation test was run, so there is no verdict."
            case Finding.TOO_FEW_SHUFFLES:
                return (
                    "There are too few permutations for a verdict. Raise `permutations`, or name a `primary` analysis."
                )
            case Finding.ENTANGLED:
                return f"The scores beat chance, but beyond the covariates there is no good evidence that {claim}."
            case Finding.UNSTEADY:
                return f"There is no good evidence that {claim} at a new site, since the interval holds chance."
            case Finding.SEPARATES if target and row["r2"] <= 0:
                return f"Predictions from {source} follow {target} better than chance, but err more than its mean does."
            case Finding.SEPARATES:
                return f"{claim[0].replace('t', 'T')}{claim[1:]} better than chance."
        return f"{'The primary analysis gives' if row['primary'] else 'There is'} no good evidence that {claim}."

    @property
    def details(self) -> list[str]:
        if self.confounds is None:
            pooled = self.row["pooled_auc"]
            return [
                f"The AUC over all pairs is {pooled:.2f}, which telling the sites apart would give too."
            ] * pd.notna(pooled)
        sentences = [self.score_sentence, self._range_sentence, self._standard_sentence, self._others_sentence]
        sentences += [self.beyond_sentence, self._differences_sentence, self._covariates_sentence, *self.unchecked]
        return [sentence for sentence in [*sentences, *sorted(set(self.rows["note"]))] if sentence]

    @property
    def score_sentence(self) -> str:
        row, name, sites = self.row, self.row["analysis"], " within site" * bool(self.lead.scored.sites.max())
        strongest = self.rows["p"].count() > 1 and row["p_corrected"] == self.rows["p_corrected"].min()
        role = "primary " if row["primary"] else "strongest " * bool(strongest)
        score = (
            f"r = {_with_interval(row, 'r')}{sites} and R² = {row['r2']:.2f}"
            if row["target"]
            else f"an AUC of {_with_interval(row, 'auc')}{sites} "
            f"and a balanced accuracy of {row['balanced_accuracy']:.0%}"
        )
        sentence = (
            f"{f'The {role}analysis, {name},' if row['cohort'] else 'It'} has {score} on {row['n']} held-out subjects"
        )
        if pd.notna(row["p"]):
            kind = "corrected " * bool(row["p_corrected"] > row["p"] and not row["stopped_early"])
            sentence += f"; {kind}permutation {p_text(row['p_corrected'], row['shuffles'], row['stopped_early'])}"
        return sentence + "."

    @property
    def beyond_sentence(self) -> str:
        """Whether fMRI adds anything to the covariates."""
        row, found = self.row, self.confounds
        if not (found and found.checked) or found.splitting or not row["p_corrected"] <= LEVEL or row["no_fmri"]:
            return ""
        clear = row["p_beyond_covariates"] <= LEVEL and self.finding in (Finding.SEPARATES, Finding.UNSTEADY)
        adds = "add to" if clear else "do not clearly add to"
        p = p_text(row["p_beyond_covariates"], row["shuffles"], False).split(" from")[0]
        return f"The scores {adds} what can be told from {listed(found.checked)} ({p})."

    @property
    def unchecked(self) -> list[str]:
        """A sentence for each covariate that is lacking."""
        if not (found := self.confounds):
            return []
        count = self.row["n"]
        wholly = [name for name, lacking in found.unknown.items() if lacking == count]
        sentences = [
            f"{listed(wholly)} {'are' if len(wholly) > 1 else 'is'} unknown, and could not be checked."
        ] * bool(wholly)
        sentences += [
            f"{title(name)} is unknown for {n} of {count} subjects"
            f"{', and could not be checked' * (name in found.unchecked)}."
            for name, n in found.unknown.items()
            if n < count
        ]
        return [sentence[0].upper() + sentence[1:] for sentence in sentences]

    @property
    def _range_sentence(self) -> str:
        if self.finding.outcome != "no_evidence":
            return ""
        name, high = ("an r", self.row["r_high"]) if self.row["target"] else ("an AUC", self.row["auc_high"])
        chance = 0 if self.row["target"] else 0.5
        if high <= chance:
            return "A score this far below chance is an artefact of cross-validation, and no sign of a reverse effect."
        return f"This sample cannot rule out {name} of up to {high:.2f}."

    @property
    def _standard_sentence(self) -> str:
        row, metric = self.row, self.lead.scored.metric
        if pd.isna(gain := row[f"{metric}_gain"]):
            return ""
        clear = "better than" if gain > 0 else "worse than"
        relation = clear if row[f"{metric}_gain_p"] < LEVEL else "not clearly different from"
        standard = self.rows[self.rows["analysis"] == row["compared_with"]].iloc[0]
        method = f"{standard['features']} + {standard['classifier']}"
        return f"That is {relation} the standard {method} model ({standard[metric]:.2f})."

    @property
    def _others_sentence(self) -> str:
        passing = self.rows[(self.rows["p_corrected"] <= LEVEL) & (self.rows["features"] != "covariates")]["analysis"]
        if passing.empty or self.row["analysis"] in passing.tolist():
            return ""
        return f"Of the other analyses, {listed(passing.tolist())} passed the corrected test."

    @property
    def _differences_sentence(self) -> str:
        differing, target = self.confounds.differing if self.confounds else [], self.row["target"]
        return (
            f"{f'The target, {target}, goes with' if target else 'The groups differ in'} {listed(differing)}."
            if differing
            else ""
        )

    @property
    def _covariates_sentence(self) -> str:
        rows, metric = self.rows, self.lead.scored.metric
        alone = rows[(rows["features"] == "covariates") & (rows["protocol"] == self.row["protocol"])][metric].dropna()
        if alone.empty or self.row["no_fmri"]:
            return ""
        name = "an r" if self.row["target"] else "an AUC"
        sentence = f"The covariates alone, with no fMRI, reach {name} of {alone.iloc[0]:.2f}"
        if self.lead.task.analysis.cross_validated and alone.iloc[0] < (-0.1 if self.row["target"] else 0.45):
            return f"{sentence}: falling below chance is the usual artefact of cross-validating what does not differ."
        return f"{sentence}."


def verdicts(trust: pd.DataFrame, results: list[Result]) -> list[Verdict]:
    """One for each cohort and target that was scored on more than one label, the primary analysis's first."""
    varied = trust[[result.scored.subjects["label"].nunique() > 1 for result in results]] if results else trust
    found = [Verdict.of(rows, results) for _, rows in varied.groupby(["cohort", "target"], sort=False)]
    return sorted(found, key=lambda verdict: (not verdict.row["primary"], bool(verdict.row["target"])))


def listed(names: Sequence[str]) -> str:
    titles = [title(name) for name in names]
    return " and ".join(filter(None, [", ".join(titles[:-1]), *titles[-1:]]))


def _with_interval(row: pd.Series, name: str) -> str:
    return f"{row[name]:.2f} (95% interval {row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f})"
