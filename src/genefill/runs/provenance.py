"""Which code a result came from."""

import json
import platform
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from genefill.data.checksum import checksum

CHECKOUT_ROOT = Path(__file__).parents[3]
"""The folder above src/, when genefill runs from a checkout."""


def tags() -> dict[str, str]:
    """The MLflow tags that name the commit and the libraries' versions."""
    return {"mlflow.source.git.commit": commit(), "genefill.versions": json.dumps(versions())}


@cache
def versions() -> dict[str, str]:
    """The versions of Python, of genefill and of each library that it always depends on."""
    requirements = [Requirement(line) for line in metadata.requires("genefill") or []]
    always_required = [requirement.name for requirement in requirements if requirement.marker is None]
    libraries = {name: metadata.version(name) for name in ["genefill", "jaxlib", *always_required]}
    return {"python": platform.python_version()} | libraries


@cache
def commit() -> str:
    """The commit of the checkout that genefill runs from, or was installed from. For a wheel it is "unknown"."""
    return _checked_out_commit() or _installed_commit() or "unknown"


def _checked_out_commit() -> str | None:
    if not (CHECKOUT_ROOT / ".git").exists():
        return None
    return _git(CHECKOUT_ROOT, ["rev-parse", "HEAD"])


def git_state(files: Sequence[Path]) -> dict[str, str]:
    """The commit of the repository that holds the first file, and whether any of the files in it differs from that."""
    files = [path.resolve() for path in files]
    answer = _git(files[0].parent, ["rev-parse", "--show-toplevel", "HEAD"]) if files else None
    if not answer:
        return {}
    root, head = answer.splitlines()
    inside = [str(path) for path in files if path.is_relative_to(root)]
    changes = _git(Path(root), ["status", "--porcelain", "--ignored", "--untracked-files=all", "--", *inside])
    return {"commit": head, "dirty": str(changes != "")}


def _git(folder: Path, arguments: list[str]) -> str | None:
    """What git prints, or None if it fails. It takes no lock, so it can't get in the way of the user's own git."""
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    try:
        return subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, text=True).strip()
    except OSError, subprocess.CalledProcessError:
        return None


def _installed_commit() -> str | None:
    """pip writes direct_url.json when it installs from a repository."""
    origin = json.loads(metadata.distribution("genefill").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


@cache
def source_checksum() -> str:
    """Of genefill's own source. A process reads it once, since it goes on running what it has imported."""
    package = Path(__file__).parents[1]
    return checksum([path.read_bytes() for path in sorted(package.rglob("*.py"))])
