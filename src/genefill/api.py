"""The Python interface. Only `run` and `results` write files or load Hydra and MLflow."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.data.dataset import Axis, Kind, kind_of
from genefill.data.fit import Fit
from genefill.data.layers import is_anndata
from genefill.filling.assessment import Assessment
from genefill.filling.checks import read_for
from genefill.filling.core import Mode, fill
from genefill.io.aliases import read_aliases
from genefill.io.completed import Completed, Form
from genefill.io.containers import filled_like, fit_like
from genefill.io.groups import with_groups
from genefill.io.inputs import Input, listed_genes
from genefill.io.links import read_priors
from genefill.io.perturbed import with_perturbed
from genefill.io.related import with_related
from genefill.io.to_anndata import with_note_on_form
from genefill.numerics.scale import Scale
from genefill.solvers.base import Solver
from genefill.solvers.registry import named_solver
from genefill.solvers.selection.solver import Holes, for_holes
from genefill.solvers.wrappers.scaled import on_scale
from genefill.support.errors import Refusal
from genefill.support.options import Count, Finite, LogBase, Seed, checked

if TYPE_CHECKING:
    from genefill.runs.pipeline import Result


def fit(matrix: Any, *, solver: str | Solver | None = None, **options: Any) -> Fit:
    """Fit a model to an array, a DataFrame, a sparse matrix or an AnnData. NaN marks holes; in counts, zero.

    Args:
        matrix: The values, with the genes in columns unless `genes_in` says otherwise.
        solver: A packaged solver's name, or a solver of your own. The default is Soft-Impute, or auto for
            counts, related matrices, and holes that are said to be low or high.
        options: The named solver's options, and any of the following.
        kind: By default `counts` if sparse or an AnnData, `interactions` if symmetric, and else `expression`.
            A single-cell solver reads a table as counts; `mcimpute` does so unless the values can't be counts.
        genes_in: "columns" or "rows". By default it is columns, unless a DataFrame's labels clearly show rows.
        layer: Which of an AnnData's matrices to read.
        networks: Gene networks by name, each a path or a DataFrame of two label columns and an optional weight.
        binding: Pairs of a transcription factor and its target, as a path or a DataFrame.
        related: Other measurements of some of the same genes or samples: a matrix or a path, a list of them, or a
            mapping from names to them. Their labels are matched to the matrix's.
        aliases: Other names of genes: a path, or a DataFrame with a gene and its other names in each row.
        add_genes: Genes that the matrix lacks, to be predicted from the networks.
        regulators: The genes that may regulate others.
        series: For time series, a label for each sample that says which one it is in.
        log_base: The base of the logarithm, if the values are log ratios.
        scale: "linear", "log", "logit", or "auto" to choose. Any solver then works on that scale.
        holes: "low" or "high" if values go missing for being so, or "random". By default `auto` tests for it.
        limit: A hard detection limit, in the matrix's units.
        groups: Each sample's condition or batch: labels in order, a mapping, a file, or a column of an AnnData's obs.
        perturbed: The genes that each sample knocks out or activates, in the same forms. A control has None.
        seed: The seed of all that is random. The default is 0.

    Returns:
        The `Fit`. Its estimate is laid out like `matrix`. If that is a DataFrame, so are the estimate, the
        interval and the modules, with its labels. Each of the fit's notes is also given as a warning.
    """
    call = _parse(matrix, solver, **options)
    filling = fill(call.solver, call.source, Mode(fills_holes=False), call.seed)
    _warn(filling.notes)
    return fit_like(matrix, call.source, filling.fit)


def complete(matrix: Any, *, solver: str | Solver = "auto", form: Form = "counts", **options: Any) -> Any:
    """A copy of `matrix`, of its type, with its holes filled and every observed value as it was.

    An AnnData of counts keeps its X, and gets the whole estimate in the layer "genefill".

    Args:
        matrix: As for `fit`.
        solver: A packaged solver's name, or a solver of your own.
        form: The units of that layer: "counts", "normalised" to the median library size, or "log": log2(1 + that).
            If the AnnData already has logarithms, their base is used instead. It is recorded in `uns["log1p"]`.
        options: Any of the options of `fit`.
    """
    form = checked("form", form, Form)
    if form != "counts" and not is_anndata(matrix):
        raise Refusal("`form` is for the layer of an AnnData")
    call = _parse(matrix, solver, **options)
    filling = fill(call.solver, with_note_on_form(call.source, form), Mode(fills_unreached=True), call.seed)
    _warn(filling.notes)
    dataset = call.source.dataset
    if dataset.kind != "counts" and dataset.observed.all() and np.any(dataset.values == 0):
        _warn(["nothing is NaN; if the zeros are dropouts, give kind='counts'"])
    return filled_like(matrix, Completed(call.source, filling.values, filling.fit, form=form))


def draw(matrix: Any, count: int = 20, *, solver: str | Solver = "auto", **options: Any) -> list[Any]:
    """Copies of `matrix` for multiple imputation. Their holes differ by as much as they are uncertain.

    Analyse each copy, and pool the results by Rubin's rules.

    Args:
        matrix: As for `fit`.
        count: How many copies, up to 100.
        solver: A packaged solver's name, or a solver of your own.
        options: Any of the options of `fit`.
    """
    count = checked("count", count, Count)
    call = _parse(matrix, solver, **options)
    filling = fill(call.solver, call.source, Mode(fills_unreached=True, draws=count), call.seed)
    _warn(filling.notes)
    return [filled_like(matrix, Completed(call.source, values, filling.fit)) for values in filling.draws(count)]


def assess(matrix: Any, *, solver: str | Solver = "auto", **options: Any) -> Assessment:
    """How well `complete` fills this matrix, judged on held-out entries as `genefill complete` does.

    Args:
        matrix: As for `fit`.
        solver: A packaged solver's name, or a solver of your own.
        options: Any of the options of `fit`.

    Returns:
        The `Assessment`. Its `metrics` has the scores that the command prints, and its `notes` the sentences.
    """
    call = _parse(matrix, solver, **options)
    filling = fill(call.solver, call.source, Mode(assesses=True), call.seed)
    assessment = filling.assessment
    return replace(assessment, notes=(*filling.notes, *assessment.assumptions, assessment.verdict))


def run(overrides: Sequence[str] = (), *, config_dir: str | Path | None = None) -> Result:
    """Do what `genefill run` does with these overrides, for one run, and return its `Result`.

    Args:
        overrides: Changes to the config, as on the command line, such as ["solver=lls", "seed=3"].
        config_dir: A folder of your own configs and plug-ins.
    """
    from genefill.runs.hydra.composer import Composer
    from genefill.runs.pipeline import execute

    return execute(Composer(config_dir).single(overrides))


def results(experiment: str = "genefill", *, uri: str | Path | None = None) -> pd.DataFrame:
    """The runs that `genefill report` compares, with a row for each.

    Args:
        experiment: The MLflow experiment's name.
        uri: The MLflow store. By default it is $MLFLOW_TRACKING_URI, or else mlruns/.

    Returns:
        The labels dataset, pattern, fraction, solver, seed, status and run_id; then a column for each parameter,
        such as "solver.penalty", for each tuned value, such as "chosen.penalty", and for each metric.
        `attrs["notes"]` has the report's sentences on the runs that are left out.
    """
    from genefill.report.runs import tabulate
    from genefill.tracking.store import Store

    runs = tabulate(Store(str(uri) if uri else None, experiment, create=False).runs())
    table = runs.tidy()
    table.attrs["notes"] = runs.notes
    return table


class _Call(NamedTuple):
    solver: Solver
    source: Input
    seed: int


def _parse(
    matrix: Any,
    solver: str | Solver | None,
    *,
    kind: Kind | None = None,
    genes_in: Axis | None = None,
    layer: str | None = None,
    networks: Any = None,
    binding: Any = None,
    related: Any = None,
    aliases: Any = None,
    add_genes: Any = None,
    regulators: Any = None,
    series: Any = None,
    log_base: float | None = None,
    scale: Scale | None = None,
    holes: Holes | None = None,
    limit: float | None = None,
    groups: Any = None,
    perturbed: Any = None,
    seed: int = 0,
    **solver_options: Any,
) -> _Call:
    """Sort the arguments that `fit` describes into the solver's and the matrix's."""
    if solver is None:
        needs_auto = kind_of(matrix, kind, layer) == "counts" or holes not in (None, "random") or limit is not None
        needs_auto = needs_auto or related is not None
        solver = "auto" if needs_auto else "soft_impute"
    if isinstance(solver, str):
        solver = named_solver(solver, **solver_options)
    elif solver_options:
        raise Refusal(f"options ({', '.join(solver_options)}) go with a solver's name; give them to your solver")

    aliases_are_for_others = (related is not None or perturbed is not None) and networks is None and binding is None
    priors = read_priors(networks, binding, None if aliases_are_for_others else aliases)
    source = read_for(solver, kind, lambda kind: Input.of(matrix, kind, genes_in, layer, priors))
    may_turn = genes_in is None and source.anndata is None and not source.dataset.transposed
    other_names = {} if aliases is None else read_aliases(aliases)
    source = with_groups(source, groups, may_turn)
    source = with_perturbed(source, perturbed, other_names, may_turn and groups is None).with_genes(add_genes)
    if related is not None:
        source = replace(source, dataset=with_related(source.dataset, related, other_names))
    if series is not None:
        samples = source.dataset.shape[0]
        if len(series) != samples:
            raise Refusal(f"series has {len(series)} labels for {samples} samples")
        series, _ = pd.factorize(np.asarray(series))
    source = source.changed(
        series=series,
        regulators=listed_genes(source.dataset, regulators),
        log_base=checked("log_base", log_base, LogBase | None),
    )
    solver = for_holes(solver, checked("holes", holes, Holes | None), checked("limit", limit, Finite | None))
    return _Call(on_scale(solver, checked("scale", scale, Scale | None)), source, checked("seed", seed, Seed))


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)  # at the user's own line
