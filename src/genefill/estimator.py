"""The scikit-learn transformer: learn from training samples, and fill new ones."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from genefill.data.dataset import Dataset
from genefill.filling.core import Mode, fill
from genefill.io.inputs import Input
from genefill.numerics.scale import Scale
from genefill.solvers.inductive.solver import Inductive, InductiveFit
from genefill.solvers.selection.solver import Holes
from genefill.support.errors import Refusal
from genefill.support.options import Finite, Seed, checked


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills the NaNs of each sample from its other values, by what it learned from the training samples.

    Samples are rows. A row gets the same fill alone as in any batch, and `fit_transform` is `fit` and then `transform`.
    Observed values and all columns are kept, and a DataFrame gives a DataFrame.

    Args:
        scale: The scale to model on: "linear", "log" or "logit". "auto" chooses it from the training samples.
        holes: Which values go missing: "low", "high" or "random". "auto" tests the training samples for that.
        limit: A hard detection limit in the input's units, if it is known.
        random_state: The seed of all that is random in `fit`. Nothing is random in `transform`.

    Attributes:
        scale_, holes_: The names of the scale and of the sort of holes that were used.
        n_features_in_, feature_names_in_: As throughout scikit-learn.

    Example:
        >>> import genefill, numpy as np
        >>> train = np.outer(np.arange(1.0, 31), [1, 2, 3])
        >>> genefill.Imputer().fit(train).transform([[10, np.nan, 30]]).round().tolist()
        [[10.0, 20.0, 30.0]]
    """

    def __init__(
        self, *, scale: Scale = "auto", holes: Holes = "auto", limit: float | None = None, random_state: int = 0
    ) -> None:
        self.scale = scale
        self.holes = holes
        self.limit = limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from samples × features, which may have holes. `y` is ignored."""
        solver = Inductive(
            scale=checked("scale", self.scale, Scale),
            holes=checked("holes", self.holes, Holes),
            limit=checked("limit", self.limit, Finite | None),
        )
        seed = checked("random_state", self.random_state, Seed)
        values = self._validated(X, reset=True)
        self._columns = X.columns if isinstance(X, pd.DataFrame) else None
        labelled = values if self._columns is None else pd.DataFrame(values, X.index, X.columns)
        dataset = Dataset.of(labelled, kind="expression")
        filling = fill(solver, Input(dataset), Mode(fills_holes=False), seed)
        assert isinstance(filling.fit, InductiveFit)
        self.model_ = filling.fit.model
        self.scale_ = filling.fit.chosen["scale"]
        self.holes_ = filling.fit.chosen["holes"]
        for note in filling.fit.notes:
            warnings.warn(note, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """A copy of the samples with every hole filled."""
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        filled = self.model_.fill(values).astype(values.dtype, copy=False)
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(filled, X.index, self._columns_for(X), copy=False)
        return filled

    def _columns_for(self, frame: pd.DataFrame) -> Any:
        """scikit-learn checks only names that are text, and genes may be numbered, as by Entrez."""
        if self._columns is None:
            # As with `set_output`, names that `fit` never saw give way to x0, x1 and so on. scikit-learn warns of them.
            return self.get_feature_names_out() if frame.columns.inferred_type == "string" else frame.columns
        if not frame.columns.equals(self._columns):
            raise Refusal("the columns must have the labels that they had in fit, in the same order")
        return frame.columns

    def _validated(self, X: Any, reset: bool) -> np.ndarray:
        return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
