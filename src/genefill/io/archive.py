"""A zip archive that holds one file, as downloads of networks often are."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from genefill.io.delimited import MOST_BYTES
from genefill.io.opening import reading
from genefill.support.display import listed
from genefill.support.errors import Refusal
from genefill.support.resources import require_disk, size


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """A temporary copy of a .zip's only file, or any other path as it is."""
    if path.suffix.lower() != ".zip":
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        with reading(path, "a zip archive"), zipfile.ZipFile(path) as archive:
            member = _only_member(path, archive)
            require_disk(member.file_size, Path(folder), "unzip it elsewhere")
            copy = Path(folder, PurePosixPath(member.filename).name)
            with archive.open(member) as packed, copy.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        try:
            yield copy
        except Refusal as refusal:  # The user knows the archive's name, and not the copy's.
            raise Refusal(str(refusal).replace(str(copy), str(path))) from None


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """Hidden files, such as those that macOS adds, don't count."""
    files = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in files if not PurePosixPath(member.filename).name.startswith(".")]
    if not members:
        raise Refusal(f"{path} holds no file")
    if len(members) > 1:
        names = listed(member.filename for member in members)
        raise Refusal(f"{path} holds {len(members):,} files ({names}); unzip it, and give the one that you mean")
    if members[0].file_size > MOST_BYTES:
        raise Refusal(f"{path} unpacks to more than the limit of {size(MOST_BYTES)}")
    return members[0]
