"""The one download path. A file enters the cache only once it has been verified."""

import gzip
import re
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import requests

from fmridx.errors import InputError
from fmridx.files import checksum, digest, whole, write_text
from fmridx.sources.listing import Settings
from fmridx.sources.reading.spreadsheets import split_cells

T = TypeVar("T")
WAITS = (0.5, 1, 2, 4, 8)  # seconds before each further attempt
TIMEOUT = (10, 120)  # seconds to connect, and between bytes
CHUNK = 1 << 20
SEPARATORS = {".1D": "\t", ".tsv": "\t", ".csv": ","}


class BadAnswer(Exception):
    """The service answered, but not with what was asked for."""


class Outage(InputError):
    """The service gave no sound answer, however often it was asked."""


class Service:
    """A public service or its mirror. A folder is read in place; anything else goes through the cache."""

    def __init__(self, name: str, study: Settings) -> None:
        self.name, self.address = name, study["mirrors"][name].rstrip("/")
        self.remote = self.address.startswith(("http://", "https://"))
        local = Path(study["cache"], name) if self.remote else Path(self.address.removeprefix("file://"))
        self.folder = local.expanduser()
        if not self.remote and not self.folder.is_dir():
            raise InputError(f"`mirrors.{name}`: {self.address} is not a folder or a URL. Correct it.")
        self.session = requests.Session()
        self.session.headers["Accept-Encoding"] = "identity"  # so that checksums are those of the file

    def fetch(self, key: str, md5: str | None = None) -> Path | None:
        """The local copy of a file, or None if the service lacks it."""
        return self.cached(key, lambda path: self.download(f"{self.address}/{quote(key)}", path, md5))

    def require(self, key: str, md5: str | None = None) -> Path:
        if path := self.fetch(key, md5):
            return path
        raise InputError(f"{self.address} has no {key}. Set `mirrors.{self.name}` to a copy that holds it.")

    def cached(self, key: str, obtain: Callable[[Path], bool]) -> Path | None:
        """The file for `key`, which `obtain` writes if the cache lacks it, or reports absent with False.

        What was absent once is asked for again, but only once, so a study also reruns offline.
        """
        if ".." in Path(key).parts or Path(key).is_absolute():
            raise InputError(f"{self.address} names a file {key!r} outside its own folder. Check the mirror.")
        path = self.folder / key
        if path.is_file() or not self.remote:
            return path if path.is_file() else None
        absent = self.folder / "absent" / digest([self.address, key])
        was_absent = absent.exists()
        try:
            if self._retry(key, lambda: obtain(path), () if was_absent else WAITS):
                return path
        except Outage:
            if not was_absent:
                raise
        write_text(absent, f"{self.address}/{key}\n")
        return None

    def get(self, url: str, **params: str) -> requests.Response | None:
        """An answer with status 200, or None for 404."""
        response = self.session.get(url, params=params, stream=True, timeout=TIMEOUT)
        if response.status_code == 200:
            return response
        response.close()
        if response.status_code == 404:
            return None
        raise BadAnswer(f"HTTP {response.status_code}")

    def download(self, url: str, path: Path, md5: str | None) -> bool:
        response = self.get(url)
        if response is None:
            return False
        with response, whole(path) as partial:
            with partial.open("wb") as stream:
                stream.writelines(response.iter_content(CHUNK))
            # Only S3 promises that an ETag of 32 digits is the MD5.
            etag = re.fullmatch(r'"?([0-9a-f]{32})"?', response.headers.get("ETag", ""))
            _verify(partial, md5 or (etag[1] if etag and self.name == "fcp_indi" else None))
        return True

    def _retry(self, key: str, attempt: Callable[[], T], waits: tuple[float, ...]) -> T:
        for wait in (0, *waits):
            time.sleep(wait)
            try:
                return attempt()
            except (requests.RequestException, BadAnswer) as error:
                cause = str(error) if isinstance(error, BadAnswer) else type(error).__name__
        raise Outage(
            f"Could not get {key} from {self.address}: {cause}. "
            "Run again later, as finished downloads are kept, "
            f"or set `mirrors.{self.name}` to a copy."
        )


def _verify(path: Path, md5: str | None) -> None:
    """Check a download by its MD5 or, where the service gives none, by its format."""
    with path.open("rb") as stream:
        start = stream.read(512).lstrip().lower()
    if not start:
        raise BadAnswer("an empty answer")
    if start.startswith((b"<!doctype", b"<html", b"<head", b"<body", b"<?xml", b"<error")):
        raise BadAnswer("a web page came in place of the file")
    if md5:
        if checksum(path, "md5") != md5:
            raise BadAnswer("the checksum is wrong")
    elif not _looks_whole(path):
        raise BadAnswer("the file is cut short or damaged")


def _looks_whole(path: Path) -> bool:
    if path.suffix in (".gz", ".tgz"):
        try:
            with gzip.open(path) as stream:
                while stream.read(CHUNK):
                    pass
        except (OSError, EOFError, zlib.error):
            return False
    elif path.suffix in SEPARATORS and not (content := path.read_bytes()).endswith(b"\n"):
        last_lines = split_cells(content.decode("latin-1").splitlines()[-2:], SEPARATORS[path.suffix])
        return len({len(cells) for _, cells in last_lines}) == 1
    return True
