"""Listings of the fcp-indi bucket."""

from pathlib import Path
from xml.etree import ElementTree

from fmridx.files import digest, read_json, write_json
from fmridx.sources.downloading.download import BadAnswer, Service


def list_keys(bucket: Service, prefix: str) -> list[str]:
    """The keys under a folder. A plain web server cannot list, and so gives none."""
    if not bucket.remote:
        files = (path for path in (bucket.folder / prefix).rglob("*") if path.is_file())
        return sorted(path.relative_to(bucket.folder).as_posix() for path in files)

    def obtain(path: Path) -> bool:
        if keys := _ask(bucket, f"{prefix}/"):
            write_json(path, keys)
        return bool(keys)

    path = bucket.cached(f"listings/{Path(prefix).name}-{digest(prefix)}.json", obtain)
    return read_json(path) if path else []


def _ask(bucket: Service, prefix: str) -> list[str]:
    keys: list[str] = []
    query = {"list-type": "2", "prefix": prefix}
    while True:
        response = bucket.get(f"{bucket.address}/", **query)
        if not keys and (response is None or _is_folder_index(response.content)):
            return []
        try:
            page = ElementTree.fromstring(response.content if response else b"")
        except ElementTree.ParseError:
            raise BadAnswer("the listing is not XML") from None
        if not page.tag.endswith("ListBucketResult"):
            raise BadAnswer("a web page came in place of the listing")
        keys += [key.text or "" for key in page.iterfind("{*}Contents/{*}Key")]
        if page.findtext("{*}IsTruncated") != "true":
            return keys
        if not (token := page.findtext("{*}NextContinuationToken")):
            raise BadAnswer("the listing breaks off")
        query["continuation-token"] = token


def _is_folder_index(page: bytes) -> bool:
    """A web server's index of the mirror links to the bucket's top folder, which no error page does."""
    return b'data/"' in page
