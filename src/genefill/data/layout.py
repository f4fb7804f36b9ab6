"""Many methods work along a matrix's short side, so they turn it on the way in and back on the way out."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Turn:
    """Transposes a matrix, or leaves it alone. Applying it twice gives the matrix back.

    >>> import numpy as np
    >>> turn = Turn.to_wide((5, 2))
    >>> turn(np.zeros((5, 2))).shape
    (2, 5)
    """

    transposes: bool

    @classmethod
    def to_wide(cls, shape: tuple[int, ...]) -> Self:
        return cls(transposes=shape[0] > shape[1])

    @classmethod
    def to_tall(cls, shape: tuple[int, ...]) -> Self:
        return cls(transposes=shape[0] < shape[1])

    def __call__(self, matrix: Any) -> Any:
        return matrix.T if self.transposes else matrix
