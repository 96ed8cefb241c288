"""COBRE, as preprocessed with NIAK and published on figshare."""

import threading
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import select
from fmridx.sources.downloading.download import BadAnswer, Service
from fmridx.sources.downloading.gather import gather
from fmridx.sources.listing import Listing, Run, Settings, Subject
from fmridx.sources.reading.cells import fold, number, subject_key
from fmridx.sources.reading.phenotypes import Row, read_phenotypes

ARTICLE = "v2/articles/4197885"
PHENOTYPES = "phenotypic_data.tsv.gz"
GROUPS = {"patient": "schizophrenia", "control": "control"}
TR = 2.0


class Article:
    """The article's files by name. The API is called at most once, and only if the cache lacks a file."""

    def __init__(self, figshare: Service) -> None:
        self.figshare, self.lock = figshare, threading.Lock()
        self.files: dict[str, tuple[str, str]] = {}

    def fetch(self, name: str) -> Path | None:
        def obtain(path: Path) -> bool:
            with self.lock:
                self.files = self.files or self._list()
            url, md5 = self.files.get(name, ("", ""))
            return bool(url) and self.figshare.download(url, path, md5)

        return self.figshare.cached(name, obtain)

    def _list(self) -> dict[str, tuple[str, str]]:
        response = self.figshare.get(f"{self.figshare.address}/{ARTICLE}")
        if response is None:
            raise BadAnswer("HTTP 404 for the article")
        try:
            return {file["name"]: (file["download_url"], file["computed_md5"]) for file in response.json()["files"]}
        except (ValueError, KeyError, TypeError):
            raise BadAnswer("the answer is not figshare's list of files") from None


def cobre(cohort: Settings, study: Settings) -> Listing:
    figshare = Service("figshare", study)
    article = Article(figshare)
    if (table := article.fetch(PHENOTYPES)) is None:
        raise InputError(
            f"{figshare.address} has no {PHENOTYPES}. Set `mirrors.figshare` to a folder of COBRE's files."
        )
    subjects = list(map(_subject, read_phenotypes(table, ["Subject Type"])))
    listing = Listing("COBRE", "bold", subjects, public=True, denoise=True)
    select(listing, cohort | {"control": cohort["control"] or "control"})

    def fetch(subject: Subject) -> list[Run]:
        confounds = article.fetch(f"fmri_{subject.id}.tsv.gz")
        scan = confounds and article.fetch(f"fmri_{subject.id}.nii.gz")
        return [Run(str(scan), cohort["tr"] or TR, confounds=str(confounds))] if scan else []

    gather(listing, cohort, study, fetch, f"no scan with confounds at {figshare.address}")
    return listing


def _subject(row: Row) -> Subject:
    (_, name), *rest = row.items()  # the ID comes first, perhaps without a heading
    cells = dict(rest)
    sex = fold(cells.get("Gender", ""))
    numbers = {"age": cells.get("Current Age", ""), "motion": cells.get("FD", "")}
    columns = {
        "group": GROUPS.get(fold(cells["Subject Type"]), ""),
        "site": "COBRE",
        "sex": sex if sex in ("male", "female") else "",
        **{column: text if number(text) is not None else "" for column, text in numbers.items()},
    }
    return Subject(subject_key(name).zfill(7), columns | cells)
