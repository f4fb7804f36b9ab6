"""The arguments of each subcommand. This imports nothing heavy, so that `--help` is instant."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

_TAKE_ANY_TEXT = ("--missing", "--annotation-column", "--columns", "--layer", "--limit", "--negative", "--positive")
"""The flags whose values may start with a dash, as -Inf, -1e9 and "-log10 p" do."""

_is_flag = re.compile(r"--[a-z].*|-[oh]").fullmatch


def with_values_attached(arguments: Sequence[str]) -> list[str]:
    """Joins such values to their flags, since argparse would take them for flags too.

    >>> with_values_attached(["--missing", "-Inf", "--layer", "--force"])
    ['--missing=-Inf', '--layer', '--force']
    """
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in _TAKE_ANY_TEXT and word.startswith("-") and not _is_flag(word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    # argparse drops a value of two dashes, which is how NumPy prints a hole. `--missing` trims the space off again.
    return ["--missing=-- " if word == "--missing=--" else word for word in words]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, where argparse would print the whole usage."""
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="genefill", description="Fill the holes in genomics matrices, and measure how well.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    complete = _add_complete(commands)
    run = _add_run(commands)
    rerun = _add_rerun(commands)
    listing = _add_list(commands)
    report = _add_report(commands)
    check = _add_check(commands)
    ui = _add_ui(commands)

    for composing in (run, check):
        composing.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="changes to the config")
    for configured in (complete, run, rerun, listing, check):
        configured.add_argument("--config-dir", "-cd", metavar="FOLDER", help="a folder of your configs and plug-ins")
    for reading in (rerun, report, ui):
        reading.add_argument("--uri", help="the MLflow store; default: $MLFLOW_TRACKING_URI, or else mlruns/")
    return parser


def _add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=summary, epilog=f"example: genefill {example}")


def _add_complete(commands: Any) -> argparse.ArgumentParser:
    complete = _add_command(
        commands, "complete", "fill a file's holes, and say how far to trust it", "complete scores.xlsx -o filled.xlsx"
    )
    formats = "CSV, TSV, workbook, Parquet, .npy, R, TreeView, .h5ad or 10x"
    complete.add_argument("input", type=Path, help=f"the matrix to fill: {formats}")
    _add_reading(complete.add_argument_group("reading"))
    _add_solving(complete.add_argument_group("solving"))
    _add_writing(complete.add_argument_group("writing"))
    return complete


def _add_run(commands: Any) -> argparse.ArgumentParser:
    run = _add_command(
        commands, "run", "hide entries, fill them, score and record", "run dataset=esp missingness=cross seed=3"
    )
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over values such as solver=a,b")
    run.add_argument("--cfg", "-c", choices=["job"], help="print the composed config, and run nothing")
    return run


def _add_rerun(commands: Any) -> argparse.ArgumentParser:
    rerun = _add_command(commands, "rerun", "repeat a recorded run, and say what differs", "rerun 3f2a9c")
    rerun.add_argument("run_id", metavar="RUN_ID", help="the run's id in MLflow, or the start of that id")
    rerun.add_argument("--trust", action="store_true", help="execute whatever code and programs the run names")
    return rerun


def _add_list(commands: Any) -> argparse.ArgumentParser:
    listing = _add_command(
        commands, "list", "show the datasets, patterns, solvers, scorers and experiments", "list solver knn"
    )
    groups = "one of dataset, missingness, solver, scorer or experiment; default: all"
    listing.add_argument("group", nargs="?", metavar="GROUP", help=groups)
    listing.add_argument("name", nargs="?", metavar="NAME", help="show this one's options")
    return listing


def _add_report(commands: Any) -> argparse.ArgumentParser:
    report = _add_command(commands, "report", "compare the runs of an experiment", "report ngmc_table2 -o report.html")
    report.add_argument("experiment", help="the MLflow experiment's name")
    report.add_argument("-o", "--output", type=Path, metavar="PAGE.html", help="write a page, with its files beside it")
    _add_repeatable(report, "--metric", "METRIC", "a metric to compare the solvers by")
    report.add_argument("--reference", metavar="SOLVER", help="test against this solver instead of the best")
    return report


def _add_check(commands: Any) -> argparse.ArgumentParser:
    check = _add_command(
        commands, "check", "compare an experiment's scores with a baseline", "check --junit results.xml"
    )
    check.add_argument("--experiment", default="regression", metavar="NAME", help="what to run; default: %(default)s")
    _add_file(check, "--baseline", "the scores to compare with; default: the one packaged for `regression`")
    check.add_argument("--update", action="store_true", help="rewrite the baseline from this run")
    _add_file(check, "--junit", "also write the verdicts as JUnit XML")
    return check


def _add_ui(commands: Any) -> argparse.ArgumentParser:
    ui = _add_command(commands, "ui", "start MLflow's dashboard on this machine", "ui --port 5001")
    ui.add_argument("--port", type=int, default=5000, help="the port to listen on; default: %(default)s")
    return ui


def _add_reading(group: Any) -> None:
    group.add_argument(
        "--kind", choices=["interactions", "expression", "counts"], help="the kind of data; default: inferred"
    )
    group.add_argument("--genes-in", choices=["rows", "columns"], help="where the genes are; default: as labels show")
    group.add_argument("--layer", metavar="NAME", help="the layer, sheet, genome, R object or column of scores")
    group.add_argument("--columns", metavar="PATTERN", help="the samples' headings, such as 'iBAQ *'")
    _add_repeatable(group, "--missing", "TEXT", "what else marks a hole, such as 0 or -999", type=str.strip)
    _add_repeatable(group, "--annotation-column", "NAME", "a column of numbers that is no part of the matrix")


def _add_solving(group: Any) -> None:
    group.add_argument("--solver", default="auto", metavar="NAME", help="the method that fills; default: %(default)s")
    _add_repeatable(group, "--set", "NAME=VALUE", "an option of the solver, with dots for a nested one")
    scales = ["auto", "linear", "log", "logit"]
    group.add_argument("--scale", choices=scales, help="the scale to model on; by default only auto chooses one")
    sorts = ["auto", "random", "low", "high"]
    group.add_argument("--holes", choices=sorts, help="which values go missing; by default auto tests for it")
    group.add_argument("--limit", type=float, metavar="X", help="a hard detection limit, in the file's units")
    group.add_argument("--groups", metavar="FILE_OR_COLUMN", help="each sample's condition or batch")
    group.add_argument("--perturbed", metavar="FILE_OR_COLUMN", help="each sample's perturbed gene, for a network")
    group.add_argument("--seed", type=int, default=0, help="the seed of all that is random; default: %(default)s")
    _add_repeatable(group, "--network", "FILE", "an edge list, SIF, adjacency table, STRING or GAF file", type=Path)
    _add_repeatable(group, "--related", "FILE", "another measurement of some of the same genes", type=Path)
    _add_file(group, "--add-genes", "genes that the matrix lacks, to predict from a network or a related matrix")
    group.add_argument("--weight", metavar="NAME", help="the networks' column of weights, or none")
    group.add_argument(
        "--min-weight", type=float, metavar="X", help="drop links of less weight; default: 400 for STRING, else 0"
    )
    _add_file(group, "--binding", "transcription factors and their targets, for nnscb")
    _add_file(group, "--aliases", "other names of genes, to match them between files")


def _add_writing(group: Any) -> None:
    group.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="where to write; default: NAME.filled.EXT beside the input"
    )
    group.add_argument("--force", action="store_true", help="replace outputs that exist")
    group.add_argument("--report", type=Path, metavar="PAGE.html", help="also write a page that shows the fill")
    group.add_argument("--draws", type=int, metavar="N", help="also write N copies, for multiple imputation")
    _add_file(group, "--candidates", "rank unmeasured pairs by their chance of a strong score")
    group.add_argument(
        "--negative",
        type=float,
        default=-2.5,
        metavar="X",
        help="a strong negative score is below this; default: %(default)s",
    )
    group.add_argument(
        "--positive",
        type=float,
        default=2.0,
        metavar="X",
        help="a strong positive score is above this; default: %(default)s",
    )
    _add_file(group, "--genes", "for counts: write only the genes that it lists")
    group.add_argument(
        "--form",
        choices=["counts", "normalised", "log"],
        default="counts",
        help="for counts in an .h5ad: the units of the new layer; default: %(default)s",
    )
    group.add_argument("--intervals", action="store_true", help="for counts: also write the 90%% intervals")


def _add_file(group: Any, flag: str, summary: str) -> None:
    group.add_argument(flag, type=Path, metavar="FILE", help=summary)


def _add_repeatable(group: Any, flag: str, metavar: str, summary: str, **more: Any) -> None:
    group.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{summary}; may be repeated", **more)
