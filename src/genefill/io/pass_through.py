"""Put the features that weren't modelled, such as antibodies, back among a result's genes."""

from dataclasses import replace

from scipy import sparse

from genefill.data.dataset import Dataset
from genefill.io.completed import Completed


def with_all_features(completed: Completed) -> Completed:
    """The result as if the dataset had every feature, and the fill had left those that aren't genes as they were."""
    source = completed.source
    features = source.features
    if features is None or not source.passed_through:
        return completed

    kind = source.dataset.kind
    if kind == "counts":  # The other features need not pass for counts: antibodies are often centred.
        values = sparse.csr_array(features.matrix, copy=True)
    else:
        values = Dataset.of(features.matrix, kind=kind).values
    bounds = {side: features.in_all_columns(bound) for side, bound in completed.bounds.items()}
    return replace(
        completed,
        source=replace(source.changed(values=values, columns=features.var.index), features=None),
        values=features.in_all_columns(completed.values),
        fit=replace(completed.fit, **bounds),
        genes=None if completed.genes is None else features.flags_in_all_columns(completed.genes, elsewhere=True),
        draws=[features.in_all_columns(draw) for draw in completed.draws],
    )
