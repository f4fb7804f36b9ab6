"""The `genefill` command. Each subcommand imports what it needs only when it runs."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from genefill.support.errors import Refusal, one_line, stopping_on_sigterm


def entry() -> int:
    """The process's own start and end. Collecting garbage among the libraries' objects takes a fifth of a short run."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if rest and ("overrides" not in options or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # overrides on both sides of a flag
        options.overrides += rest
    try:
        with stopping_on_sigterm():
            return import_module(f"genefill.cli.{options.command}").main(options)
    except KeyboardInterrupt:
        print("genefill: interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("GENEFILL_TRACEBACK"):
            raise
        hint = "" if isinstance(error, Refusal | OSError) else " (set GENEFILL_TRACEBACK=1 to see where)"
        print(f"genefill: {one_line(error)}{hint}", file=sys.stderr)
        return 2 if isinstance(error, Refusal) else 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="genefill", description="Fill the holes in genomics matrices, and measure how well.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=f"example: genefill {example}")

    _add_completing(
        command("complete", "fill a file's holes, and say how far to trust it", "complete scores.xlsx -o filled.xlsx")
    )

    run = command("run", "hide entries, fill them, score and record", "run dataset=esp missingness=cross seed=3")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over values such as solver=a,b")

    report = command("report", "compare the runs of an experiment", "report ngmc_table2 -o report.html")
    report.add_argument("experiment", help="the MLflow experiment's name")
    report.add_argument("-o", "--output", type=Path, metavar="PAGE.html", help="tables and figures go beside it")
    report.add_argument("--metric", action="append", default=[], help="what to compare; may be repeated")
    report.add_argument("--reference", metavar="SOLVER", help="test against this solver instead of the best")

    check = command("check", "compare an experiment's scores with a baseline", "check --junit results.xml")
    check.add_argument("--experiment", default="regression", metavar="NAME", help="default: %(default)s")
    check.add_argument("--baseline", type=Path, metavar="FILE", help="default: the one packaged for `regression`")
    check.add_argument("--update", action="store_true", help="rewrite the baseline from this run")
    check.add_argument("--junit", type=Path, metavar="FILE", help="also write the verdicts as JUnit XML")

    ui = command("ui", "start MLflow's dashboard on this machine", "ui --port 5001")
    ui.add_argument("--port", type=int, default=5000, help="default: %(default)s")

    for composing in (run, check):
        composing.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="changes to the config")
        composing.add_argument("--config-dir", "-cd", metavar="FOLDER", help="your own configs and plug-ins")
    for reading in (report, ui):
        reading.add_argument("--uri", help="the MLflow store; default: $MLFLOW_TRACKING_URI, or else mlruns/")
    return parser


def _add_completing(parser: argparse.ArgumentParser) -> None:
    def many(group: Any, flag: str, metavar: str, summary: str, **more: Any) -> None:
        group.add_argument(
            flag, action="append", default=[], metavar=metavar, help=f"{summary}; may be repeated", **more
        )

    file: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    parser.add_argument("input", type=Path, help="CSV, TSV, workbook, Parquet, .npy, R, TreeView, .h5ad or 10x")

    reading = parser.add_argument_group("reading")
    reading.add_argument("--kind", choices=["interactions", "expression", "counts"], help="default: inferred")
    reading.add_argument("--genes-in", choices=["rows", "columns"], help="default: as the labels show")
    reading.add_argument("--layer", metavar="NAME", help="the layer, sheet, genome, R object or column of scores")
    many(reading, "--missing", "TEXT", "what else marks a hole, such as 0 or -999")
    many(reading, "--annotation-column", "NAME", "a column of numbers that is no part of the matrix")

    solving = parser.add_argument_group("solving")
    solving.add_argument("--solver", default="auto", metavar="NAME", help="default: %(default)s")
    many(solving, "--set", "NAME=VALUE", "an option of the solver")
    solving.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    many(solving, "--network", "FILE", "an edge list, SIF, adjacency table, STRING or GAF file", type=Path)
    solving.add_argument("--weight", metavar="NAME", help="the networks' column of weights, or none")
    solving.add_argument("--min-weight", type=float, metavar="X", help="default: 400 for STRING, else 0")
    solving.add_argument("--binding", **file, help="transcription factors and their targets, for nnscb")
    solving.add_argument("--aliases", **file, help="other names of genes")

    writing = parser.add_argument_group("writing")
    writing.add_argument("-o", "--output", **file, help="default: NAME.filled.EXT beside the input")
    writing.add_argument("--force", action="store_true", help="replace outputs that exist")
    writing.add_argument("--candidates", **file, help="rank unmeasured pairs by their chance of a strong score")
    writing.add_argument("--negative", type=float, default=-2.5, metavar="X", help="strong is below %(default)s")
    writing.add_argument("--positive", type=float, default=2.0, metavar="X", help="or above %(default)s")
    writing.add_argument("--genes", **file, help="for counts: write only the genes that it lists")
    writing.add_argument("--form", choices=["counts", "normalised", "log"], default="counts", help="of the new layer")
    writing.add_argument("--intervals", action="store_true", help="for counts: also write the 90%% intervals")
