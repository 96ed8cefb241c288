"""The works that the methods text cites."""

from fmridx.bundle import RESOURCES
from fmridx.files import read_table


def cited(text: str) -> list[str]:
    works = read_table(RESOURCES / "references.tsv")
    return [reference for citation, reference in works.itertuples(index=False) if citation in text]
