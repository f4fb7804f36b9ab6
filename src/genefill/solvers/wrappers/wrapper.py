"""What a solver that works around another one takes over from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from genefill.data.dataset import Lines, Problem
from genefill.solvers.base import Solver, dependencies_of


class Wrapper(ABC):
    """It declares all that the inner solver does. `Solver` describes each attribute."""

    @property
    @abstractmethod
    def inner(self) -> Solver: ...

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.inner.kinds

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.inner.outputs

    @property
    def priors(self) -> tuple[str, ...]:
        return getattr(self.inner, "priors", ())

    @property
    def networks(self) -> tuple[str, ...] | None:
        return getattr(self.inner, "networks", None)

    @property
    def oriented(self) -> bool:
        return getattr(self.inner, "oriented", False)

    @property
    def uses_perturbed(self) -> bool:
        return getattr(self.inner, "uses_perturbed", False)

    @property
    def is_a_rule(self) -> bool:
        return getattr(self.inner, "is_a_rule", False)

    @property
    def uninformed(self) -> Callable[[Problem], Lines] | None:
        return getattr(self.inner, "uninformed", None)

    def dependencies(self) -> list[Path | str]:
        return dependencies_of(self.inner)
