"""genefill complete"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from genefill.io.file import File
from genefill.io.links import Links
from genefill.report import account
from genefill.runs.completion import EXPERIMENT, Completion, Request, complete_file
from genefill.support.braces import with_placeholders_quoted
from genefill.support.compiled import keep_compiled
from genefill.support.display import aligned, listed
from genefill.support.errors import Refusal
from genefill.support.options import Count, Finite, Seed, checked

MOST_FILES_LISTED = 8
"""The fill, its mask and its interval, with the modules' tables or the first draws."""


def main(options: Namespace) -> int:
    request = _request(options)
    keep_compiled()
    print("\n".join(_account(request, complete_file(request, _write_page))))
    return 0


def _write_page(request: Request, done: Completion, path: Path) -> None:
    """Matplotlib is slow to import, so that waits until a page is wanted."""
    from genefill.report.fill_page import write_fill_page

    write_fill_page(request, done, path)


def _request(options: Namespace) -> Request:
    file = File(
        options.input,
        kind=options.kind,
        genes_in=options.genes_in,
        layer=options.layer,
        missing=tuple(options.missing),
        annotation_columns=tuple(options.annotation_column),
        columns=options.columns,
        networks=[Links(path, options.weight, options.min_weight) for path in options.network],
        related=options.related,
        add_genes=options.add_genes,
        binding=options.binding,
        aliases=options.aliases,
        groups=options.groups,
        perturbed=options.perturbed,
    )
    return Request(
        file,
        output=options.output,
        solver=options.solver,
        options=_solver_options(options.set),
        config_dir=Path(options.config_dir) if options.config_dir else None,
        scale=options.scale,
        holes=options.holes,
        limit=checked("--limit", options.limit, Finite | None),
        draws=checked("--draws", options.draws, Count | None) or 0,
        seed=checked("seed", options.seed, Seed),
        force=options.force,
        intervals=options.intervals,
        form=options.form,
        genes=options.genes,
        candidates=options.candidates,
        report=options.report.expanduser() if options.report else None,
        thresholds={"negative": options.negative, "positive": options.positive},
    )


def _solver_options(assignments: list[str]) -> dict[str, Any]:
    options = {}
    for assignment in assignments:
        try:
            name, value = with_placeholders_quoted(assignment).split("=", 1)
            options[name] = yaml.safe_load(value)
        except ValueError, yaml.YAMLError:
            raise Refusal("--set takes NAME=VALUE, such as penalty=20") from None
    return options


def _account(request: Request, done: Completion) -> Iterator[str]:
    """The lines that tell the user what was done."""
    yield from account.what_was_read(request, done)
    for note in done.filling.notes:
        yield f"Note: {note}."
    yield "Assumed:"
    for assumption in account.assumptions(request, done):
        yield f"  - {assumption}"
    if table := account.accuracy_table(done):
        yield f"\n{aligned(table)}"
    yield f"\n{account.verdict(done)}\n"
    if request.candidates:
        yield from account.on_shortlist(done.precisions, request.thresholds)
    yield f"Wrote {listed(done.written, MOST_FILES_LISTED)}."
    if done.not_recorded:
        yield f"Not recorded: {done.not_recorded}."
    elif done.experiment != EXPERIMENT:
        yield f"MLflow run {done.run_id}, in the experiment {done.experiment}, since {EXPERIMENT} was deleted."
    else:
        yield f"MLflow run {done.run_id}."
