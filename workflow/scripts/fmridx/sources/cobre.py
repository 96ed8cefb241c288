"""COBRE, as preprocessed with NIAK and published on figshare."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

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
SPACE = "MNI152NLin2009aSym"
PAUSE = 1  # seconds between calls, as figshare asks


class Download(NamedTuple):
    url: str
    md5: str | None


class Article:
    """The article's files by name. The API is called only while the cache and the pages so far lack a file."""

    def __init__(self, figshare: Service) -> None:
        self.figshare, self.lock = figshare, threading.Lock()
        self.files: dict[str, Download] = {}
        self.pages, self.complete = 0, False

    def fetch(self, name: str) -> Path | None:
        def obtain(path: Path) -> bool:
            with self.lock:
                while name not in self.files and not self.complete:
                    self._list_more()
            return name in self.files and self.figshare.download(self.files[name].url, path, self.files[name].md5)

        return self.figshare.cached(name, obtain)

    def _list_more(self) -> None:
        """The article's own record may name only ten files, so it serves just for a mirror that has nothing else."""
        article = f"{self.figshare.address}/{ARTICLE}"
        time.sleep(PAUSE if self.pages else 0)
        page = self.figshare.get(f"{article}/files", page=str(self.pages + 1), page_size="1000")
        if (response := page or self.figshare.get(article)) is None:
            raise BadAnswer("HTTP 404 for the article")
        try:
            listed = {
                file["name"]: Download(file["download_url"], file["computed_md5"] or file.get("supplied_md5"))
                for file in (response.json() if page else response.json()["files"])
            }
        except (ValueError, KeyError, TypeError):
            raise BadAnswer("the answer is not figshare's list of files") from None
        self.pages, self.complete = self.pages + 1, listed.keys() <= self.files.keys()
        self.files |= listed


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
        return [Run(str(scan), cohort["tr"] or TR, confounds=str(confounds), space=SPACE)] if scan else []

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
