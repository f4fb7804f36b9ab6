"""Find a published file: in `GENEFILL_DATA`, else in the download cache, else at its source."""

import csv
import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from genefill.support.errors import Refusal

TIMEOUT_SECONDS = 30
"""How long a server may stay silent, so that a machine with no network gets a refusal and doesn't hang."""


class Download(NamedTuple):
    """Where a file can be fetched, and the checksum that it must have."""

    url: str
    sha256: str


@cache
def sources() -> dict[str, Download]:
    """Every file that has a public address, by its path within the data folder."""
    lines = (files("genefill.datasets") / "sources.tsv").read_text().splitlines()
    return {row["file"]: Download(row["url"], row["sha256"]) for row in csv.DictReader(lines, delimiter="\t")}


def fetch(name: str, origin: str = "") -> Path:
    """The path of the file `name`. `origin` says where to get one that has no public address."""
    folder = os.environ.get("GENEFILL_DATA")
    if folder:
        local_copy = Path(folder).expanduser() / name
        if local_copy.is_file():
            return local_copy
        where_to_save = f"save it as {Path(folder) / name}"
    else:
        where_to_save = f"save it as {Path('$GENEFILL_DATA') / name}, with GENEFILL_DATA set to a folder of your choice"

    if name not in sources():
        raise Refusal(f"{name} has no public download: get {origin}, and {where_to_save}")
    return _download(name, where_to_save)


def _download(name: str, where_to_save: str) -> Path:
    """The file's path in the cache. It is downloaded unless a copy with the right checksum is there already."""
    import pooch

    url, sha256 = sources()[name]
    cached = Path(os.environ.get("GENEFILL_CACHE") or pooch.os_cache("genefill")) / name
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", cached.name, cached.parent, downloader=downloader))
    except ValueError:
        raise Refusal(f"the download of {url} has the wrong checksum; get the original and {where_to_save}") from None
    except OSError as error:
        raise Refusal(f"can't download {url} ({type(error).__name__}); get it and {where_to_save}") from None
