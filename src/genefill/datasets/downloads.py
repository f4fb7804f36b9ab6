"""Find a published file: in `GENEFILL_DATA`, else in the download cache, else at its source."""

import csv
import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from genefill.support.errors import Refusal


class Download(NamedTuple):
    url: str
    sha256: str


@cache
def sources() -> dict[str, Download]:
    lines = (files("genefill.datasets") / "sources.tsv").read_text().splitlines()
    return {row["file"]: Download(row["url"], row["sha256"]) for row in csv.DictReader(lines, delimiter="\t")}


def fetch(name: str, origin: str = "") -> Path:
    """The path of the file `name`. `origin` says where to get one that has no public address."""
    folder = os.environ.get("GENEFILL_DATA")
    if folder and (local := Path(folder).expanduser() / name).is_file():
        return local
    place = f"save it as {Path(folder or '$GENEFILL_DATA') / name}"
    place += "" if folder else ", with GENEFILL_DATA set to a folder of your choice"
    if name not in sources():
        raise Refusal(f"{name} has no public download: get {origin}, and {place}")

    import pooch

    url, sha256 = sources()[name]
    cached = Path(os.environ.get("GENEFILL_CACHE") or pooch.os_cache("genefill")) / name
    try:
        download = pooch.HTTPDownloader(timeout=30)
        return Path(pooch.retrieve(url, f"sha256:{sha256}", cached.name, cached.parent, downloader=download))
    except ValueError:
        raise Refusal(f"the download of {url} has the wrong checksum; get the original and {place}") from None
    except OSError as error:
        raise Refusal(f"can't download {url} ({type(error).__name__}); get it and {place}") from None
