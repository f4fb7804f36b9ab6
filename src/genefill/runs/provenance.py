"""Which code a result came from."""

import json
import platform
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from genefill.data.checksum import checksum


def tags() -> dict[str, str]:
    return {"mlflow.source.git.commit": commit(), "genefill.versions": json.dumps(versions())}


@cache
def versions() -> dict[str, str]:
    """Of Python, genefill and each library that it depends on."""
    needed = [Requirement(line) for line in metadata.requires("genefill") or []]
    names = ["genefill", "jaxlib", *(need.name for need in needed if need.marker is None)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


@cache
def commit() -> str:
    """Of the checkout that genefill runs from or was installed from. A wheel has none."""
    root = Path(__file__).parents[3]
    if (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(
                ["git", "rev-parse", "HEAD"], cwd=root, stderr=subprocess.DEVNULL, text=True
            ).strip()
    origin = json.loads(metadata.distribution("genefill").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "unknown")


def source_checksum(package: str, config_dir: Path | None) -> str:
    """Of an imported package or lone module, and of the modules in the user's config folder."""
    top = sys.modules[package]
    folders = [Path(folder) for folder in getattr(top, "__path__", [])]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    if not folders and getattr(top, "__file__", None):  # a lone module may import those beside it
        paths = sorted(Path(str(top.__file__)).parent.glob("*.py"))
    paths += sorted(config_dir.glob("*.py")) if config_dir else []
    return checksum([path.read_bytes() for path in paths])
