"""Which code a result came from."""

import json
import platform
import subprocess
import sys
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
    command = ["git", "rev-parse", "HEAD"]
    try:
        return subprocess.check_output(command, cwd=CHECKOUT_ROOT, stderr=subprocess.DEVNULL, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _installed_commit() -> str | None:
    """pip writes direct_url.json when it installs from a repository."""
    origin = json.loads(metadata.distribution("genefill").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def source_checksum(package: str, config_dir: Path | None) -> str:
    """The checksum of an imported package's source, together with the modules in the user's config folder."""
    paths = _source_files(package)
    if config_dir:
        paths += sorted(config_dir.glob("*.py"))
    return checksum([path.read_bytes() for path in paths])


def _source_files(package: str) -> list[Path]:
    module = sys.modules[package]
    folders = list(getattr(module, "__path__", []))
    if folders:
        return [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
    file = getattr(module, "__file__", None)
    if file:
        # A lone module may import those beside it.
        return sorted(Path(file).parent.glob("*.py"))
    return []
