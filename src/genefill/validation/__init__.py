"""Hold entries out of a `Problem` in the shape of its own holes, and choose settings by the error on them."""

from genefill.validation.folds import Fold, folds
from genefill.validation.like_holes import HolePattern
from genefill.validation.splits import Split, empty_shares, hold_out
from genefill.validation.tuning import Choice, choose, search

__all__ = ["Choice", "Fold", "HolePattern", "Split", "choose", "empty_shares", "folds", "hold_out", "search"]
