"""Sum up the runs of `genefill run experiment=trust` as the table in docs/results.md. Run it in the same folder."""

import pandas as pd

from genefill.tracking.store import Store

CONDITION = ["data", "holes"]
COLUMNS = ["data", "disguised / tidy", "auto / best rival", "coverage", "printed / real RMSE", "unknown"]


def finished_runs() -> pd.DataFrame:
    """A row for each setting, with its scores averaged over the seeds. Of repeats, the latest counts."""
    rows = []
    for run in Store(None, "trust", create=False).runs("attributes.status = 'FINISHED' and params.seed != ''"):
        params = run.data.params
        labels = {
            "data": params["dataset.original"],
            "holes": params["missingness.name"],
            "disguise": params["dataset.disguise"],
            "solver": params["solver.name"],
            "seed": params["seed"],
        }
        scores = {name: run.data.metrics.get(name) for name in ("tidy_rmse", "coverage", "printed_rmse_ratio")}
        rows.append(labels | scores)
    setting = [*CONDITION, "disguise", "solver"]
    latest = pd.DataFrame(rows).drop_duplicates([*setting, "seed"])
    return latest.drop(columns="seed").groupby(setting).mean().reset_index()


def compared(runs: pd.DataFrame) -> pd.DataFrame:
    """`auto`'s runs, with their error over that on the tidy data, and over that of the best rival there."""
    is_auto = runs.solver == "auto"
    auto = runs[is_auto].set_index(CONDITION).sort_index()
    tidy = auto[auto.disguise == "none"].tidy_rmse
    best_rival = runs[~is_auto].groupby(CONDITION).tidy_rmse.min()
    auto["over_tidy"] = auto.tidy_rmse / tidy.reindex(auto.index)
    auto["over_rival"] = auto.tidy_rmse / best_rival.reindex(auto.index)
    return auto.reset_index()


def _span(values: pd.Series) -> str:
    return f"{values.min():.2f} to {values.max():.2f}"


def main() -> None:
    print(f"| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}")
    for data, runs in compared(finished_runs()).groupby("data"):
        spans = [_span(runs[name]) for name in ("over_tidy", "over_rival", "coverage", "printed_rmse_ratio")]
        unknown = f"{runs.printed_rmse_ratio.isna().sum()} of {len(runs)}"
        print(f"| {' | '.join([data, *spans, unknown])} |")


if __name__ == "__main__":
    main()
