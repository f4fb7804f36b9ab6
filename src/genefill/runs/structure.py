"""The modules or the network that a solver found, as files beside a fill. They are those of a run."""

from genefill.data.dataset import Dataset
from genefill.filling.core import Filling
from genefill.runs.run_folder import tables_of
from genefill.scoring.base import Scorer, Scores, Trial
from genefill.scoring.edges import Edges
from genefill.scoring.modules import Modules
from genefill.solvers.base import Solver

_SCORERS: dict[str, Scorer] = {"modules": Modules(), "network": Edges()}

_CERTAIN_FILES = {"modules": ("modules.csv", "modules.gmt"), "network": ("edges.csv", "network.graphml")}


def certain_files(solver: Solver) -> list[str]:
    """The names that are known before the solve. There are none if the solver gives neither modules nor a network."""
    return [name for output in solver.outputs for name in _CERTAIN_FILES.get(output, ())]


def structure_of(solver: Solver, dataset: Dataset, filling: Filling) -> Scores:
    """With the solver's own tables, such as the modules' loadings."""
    scorers = [scorer for output, scorer in _SCORERS.items() if output in solver.outputs]
    if not scorers:
        return Scores()
    scores = Scores(tables=tables_of(filling.fit))
    for scorer in scorers:
        scores |= scorer.score(Trial(dataset, filling.problem, None, filling.fit))
    return scores
