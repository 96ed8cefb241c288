"""The methods text: paragraphs to paste into a paper, each true of this study."""

from collections.abc import Callable, Iterator

from fmridx import __version__
from fmridx.presentation.report import analysis_text as models
from fmridx.presentation.report import data_text as data
from fmridx.presentation.report import statistics_text as statistics
from fmridx.presentation.report.stored import Study

Topic = Callable[[Study], Iterator[str]]


def software(study: Study) -> Iterator[str]:
    yield f"The analysis was made with fmridx {__version__}."


PARAGRAPHS: dict[str, list[Topic]] = {
    "Participants": [data.sources, data.eligibility, data.flow, data.sizes],
    "Scans": [data.scans],
    "Features": [models.features, models.preparation],
    "Models": [software, models.analyses, models.fitting, models.leakage, models.outputs],
    "Scores and tests": [statistics.measures, statistics.sites, statistics.permutations],
    "Confounds and robustness": [statistics.confounds, statistics.robustness, statistics.power],
    "Group differences": [statistics.group_differences, statistics.papers],
}


class Methods:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.sentences = {topic: list(topic(study)) for topics in PARAGRAPHS.values() for topic in topics}

    def on(self, *topics: Topic) -> str:
        return " ".join(dict.fromkeys(sentence for topic in topics for sentence in self.sentences[topic]))

    @property
    def paragraphs(self) -> dict[str, str]:
        """By heading."""
        return {heading: text for heading, topics in PARAGRAPHS.items() if (text := self.on(*topics))}
