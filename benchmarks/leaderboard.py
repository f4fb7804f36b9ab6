"""Sum up the runs of `genefill run experiment=leaderboard` as docs/results.md does. Run it in the same folder."""

import re
import tempfile
from pathlib import Path

import pandas as pd

import genefill
from genefill.tracking.store import Store

CONDITION = ["data", "pattern"]
FOREST = "peer_missforest"


def finished_runs() -> pd.DataFrame:
    """missForest's seconds are those of its own call, without R's start and the files."""
    runs = genefill.results("leaderboard").query("status == 'FINISHED'").rename(columns={"dataset.original": "data"})
    store = Store(None, "leaderboard", create=False)
    is_forest = runs.solver == FOREST
    runs.loc[is_forest, "solve_seconds"] = [_seconds_in_the_fit(store, run_id) for run_id in runs.run_id[is_forest]]
    return runs


def _seconds_in_the_fit(store: Store, run_id: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(store.client.download_artifacts(run_id, "output.txt", folder)).read_text(encoding="utf-8")
    return float(re.findall(r"seconds in the fit: (\S+)", output)[0])


def ranking(runs: pd.DataFrame) -> pd.DataFrame:
    """Ranks are by the mean RMSE over seeds, among the solvers that have one in every condition."""
    errors = runs.pivot_table(values="rmse", index=CONDITION, columns="solver").dropna(axis="columns")
    ranks = errors.rank(axis="columns")
    over_auto = errors.div(errors["auto"], axis="index")
    table = pd.DataFrame({"mean rank": ranks.mean().map("{:.1f}".format)})
    for pattern in runs.pattern.unique():
        rank = ranks.xs(pattern, level="pattern").mean().map("{:.1f}".format)
        ratio = over_auto.xs(pattern, level="pattern").mean().map(" ({:.2f})".format)
        table[pattern] = rank + ratio
    table["seconds"] = runs.groupby("solver").solve_seconds.mean().map("{:.2f}".format)
    return table.loc[ranks.mean().sort_values().index]


def by_condition(runs: pd.DataFrame) -> pd.DataFrame:
    """`auto` beside the best of the others, and beside missForest if that ran."""
    errors = runs.pivot_table(values="rmse", index=CONDITION, columns="solver")
    seconds = runs.pivot_table(values="solve_seconds", index=CONDITION, columns="solver")
    others = errors.drop(columns="auto")
    table = pd.DataFrame({"auto": errors["auto"].map("{:.3f}".format)})
    table["best other"] = others.min(axis="columns").map("{:.3f} ".format) + others.idxmin(axis="columns")
    if FOREST in errors:
        table["missForest"] = errors[FOREST].map("{:.3f}".format)
        table["auto's seconds"] = seconds["auto"].map("{:.2f}".format)
        table["missForest's"] = seconds[FOREST].map("{:.1f}".format)
        table["ratio"] = (seconds["auto"] / seconds[FOREST]).map("{:.2f}".format)
    return table


def _print(table: pd.DataFrame) -> None:
    table = table.reset_index()
    for cells in [table.columns, ["---"] * table.shape[1], *table.to_numpy()]:
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    runs = finished_runs()
    _print(ranking(runs))
    _print(by_condition(runs))
    compiling = runs.compile_seconds[runs.solver == "auto"]
    print(f"auto also compiled for {compiling.mean():.1f} s a run on average, and {compiling.max():.1f} s at most.")


if __name__ == "__main__":
    main()
