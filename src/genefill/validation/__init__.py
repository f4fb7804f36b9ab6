"""Hold entries out of a `Problem` in the shape of its own holes, and choose settings by the error on them."""

from genefill.validation.splits import Split, empty_shares, folds, hold_out
from genefill.validation.tuning import Choice, choose, search

__all__ = ["Choice", "Split", "choose", "empty_shares", "folds", "hold_out", "search"]
