"""Peers that run in environments of their own, which are made on first use."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import ROOT

HOME = Path(os.environ.get("GENEFILL_PEERS") or ROOT / "benchmarks" / ".peers").resolve()
SCRIPTS = ROOT / "benchmarks" / "peer_scripts"


def r(script: str, *arguments: object) -> list[float]:
    """Needs micromamba."""
    if not (HOME / "r").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", HOME / "r", "-c", "conda-forge", "r-softimpute"], check=True
        )
    return _numbers([HOME / "r" / "bin" / "Rscript", SCRIPTS / script, *arguments])


def python(script: str, *arguments: object) -> list[float]:
    interpreter = HOME / "peers" / "bin" / "python"
    if not interpreter.exists():
        subprocess.run([sys.executable, "-m", "venv", HOME / "peers"], check=True)
        subprocess.run(
            [interpreter, "-m", "pip", "install", "-q", "fancyimpute", "magic-impute", "scikit-learn<1.6"], check=True
        )
    return _numbers([interpreter, SCRIPTS / script, *arguments])


def _numbers(command: list[object]) -> list[float]:
    """A script's last line is a JSON list."""
    return json.loads(subprocess.check_output(list(map(str, command)), text=True).splitlines()[-1])
