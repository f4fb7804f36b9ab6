"""Peers that run in environments of their own, which micromamba makes on first use."""

import json
import os
import subprocess
from pathlib import Path

from benchmarks.harness import ROOT

ENVIRONMENTS = Path(os.environ.get("GENEFILL_PEERS") or ROOT / "benchmarks" / ".peers").resolve()
SCRIPTS = ROOT / "benchmarks" / "peer_scripts"

PEERS_PYTHON = "python=3.11"
"""MAGIC needs an old pandas and NumPy, and fancyimpute an old scikit-learn. They have no builds for our Python."""


def run_r(script: str, *arguments: object) -> list[float]:
    """The numbers that an R script prints."""
    environment = ENVIRONMENTS / "r"
    if not environment.exists():
        _create(environment, "r-softimpute")
    return _printed_numbers(environment / "bin" / "Rscript", SCRIPTS / script, *arguments)


def run_python(script: str, *arguments: object) -> list[float]:
    """The numbers that a Python script prints, where fancyimpute and MAGIC are installed."""
    environment = ENVIRONMENTS / "peers"
    interpreter = environment / "bin" / "python"
    if not interpreter.exists():
        _create(environment, PEERS_PYTHON, "pip")
        packages = ["fancyimpute", "magic-impute", "scikit-learn<1.6", "numpy<2"]
        subprocess.run([interpreter, "-m", "pip", "install", "-q", *packages], check=True)
    return _printed_numbers(interpreter, SCRIPTS / script, *arguments)


def _create(environment: Path, *packages: str) -> None:
    subprocess.run(["micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", *packages], check=True)


def _printed_numbers(*command: object) -> list[float]:
    """Each script prints its results as a JSON list on its last line."""
    output = subprocess.check_output([str(word) for word in command], text=True)
    return json.loads(output.splitlines()[-1])
