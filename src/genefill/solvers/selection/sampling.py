"""Run the chain on a problem, and keep its draws of the holes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from genefill.data.fit import MOST_DRAWS, Draws, Side
from genefill.missingness import each_pair_once
from genefill.numerics.iteration import numerics
from genefill.numerics.scaling import Scaling
from genefill.solvers.selection import chain
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.pool import new_places
from genefill.solvers.selection.posterior import Posterior
from genefill.solvers.selection.start import revised, start, with_free_chance
from genefill.support.progress import progress
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

WARM_UP_SWEEPS = 80
SWEEPS_PER_DRAW = 2
"""Ten times as long a warm-up lowered the error by about 2%."""
SWEEPS_BEFORE_OFF = 10
"""Until the model and the curve have begun to fit, every absence would look too unlikely for them."""
SWEEPS_BEFORE_CHANCE = 35
SWEEPS_BEFORE_REVISING = 55
"""The curve's parameters are set free in stages, as `start` describes. Each needs about twenty sweeps to settle."""
SWEEPS_PER_CURVE_STEP = 4
"""After the warm-up the curve barely moves."""
MOST_FACTORS = 20
"""More gained nothing on the arrays and maps of docs/results.md."""
BYTES_PER_DRAWN_VALUE = 16
BYTES_PER_ENTRY = 150
"""The memory for each draw of each hole, with its working copies, and for the chain itself."""

TAIL_SHARE = 0.15
TAIL_SPREADS = 1.6
INTERACTION_TAIL_SPREADS = 4.0
"""No observed value shows how long the hidden tail is, and in the published data it is longer than the model's. So this
share of the censored draws fall further, by an exponential distance whose mean is this many of the noise's spreads.
Negative interactions have the longest tail. These were chosen on the datasets of docs/results.md."""
HARD_SOFTNESS = 0.25
"""A limit is called hard if its softness is under this share of the noise."""


class _Run(NamedTuple):
    """The chain's last state, the mean of each entry, and for each draw of each hole its value and its cause."""

    state: chain.State
    means: np.ndarray
    draws: np.ndarray
    is_censored: np.ndarray


@dataclass(frozen=True, eq=False)
class Sampler:
    """With no `side` the holes are taken to be random. `limits` are the user's, in the problem's layout."""

    layout: Layout
    side: Side | None
    limits: np.ndarray | None = None
    rank: int = MOST_FACTORS

    @cached_property
    def holes(self) -> np.ndarray:
        problem = self.layout.problem
        return each_pair_once(problem, ~problem.observed)

    def draws_for_comparing(self, of_the_fit: Draws) -> Draws:
        """If the samples have groups, draws come from a model in which every gene may differ between them.

        The fit shrinks those differences. That makes a better fill, but a test of them would lose its power
        (Meng, Statistical Science 9, 1994).
        """
        if self.layout.groups is None:
            return of_the_fit
        comparing = replace(self, layout=replace(self.layout, compares_groups=True))
        return lambda count: comparing.sample().completions(count)

    def sample(self) -> Posterior:
        layout = self.layout
        needed = BYTES_PER_DRAWN_VALUE * MOST_DRAWS * self.holes.sum() + BYTES_PER_ENTRY * self.holes.size
        require_memory(needed, "drawing the holes", "keep fewer genes or samples")
        overall = Scaling.overall(layout.values)
        # A negative spread turns high values into low ones.
        scaling = Scaling(overall.center, -overall.spread if self.side == "high" else overall.spread)
        values = scaling.standardize(layout.values).astype(np.float32)
        limits = None if self.limits is None else layout.turn(scaling.standardize(self.limits))
        rng = generator(layout.problem.seed, "selection")
        model, data = start(layout, values, limits, self.side is None, self.rank, rng)
        with numerics():
            run = self._run(chain.first_state(model, data), data, rng)
            spreads, limits, chances, softness = (np.asarray(part) for part in chain.summary(run.state))

        spreads = layout.turn(spreads)
        is_off = np.asarray(run.state.is_off)
        in_off_group = is_off @ np.asarray(data.membership).T > 0
        return Posterior(
            side=self.side,
            means=scaling.restore(run.means),
            spreads=overall.spread * spreads,
            limits=scaling.restore(layout.turn(limits)),
            chances=layout.turn(chances),
            softness=float(overall.spread * softness),
            is_hard=bool(softness < HARD_SOFTNESS * np.median(spreads)),
            holes=self.holes,
            draws=scaling.restore(self._with_longer_tail(run, spreads[self.holes], rng)).astype(np.float32),
            is_censored=run.is_censored,
            is_reached=layout.turn(layout.reached & ~in_off_group)[self.holes],
            off_genes=int(is_off.any(axis=1).sum()),
            symmetric=layout.problem.symmetric,
        )

    def _run(self, state: chain.State, data: chain.Data, rng: np.random.Generator) -> _Run:
        total = np.zeros(self.holes.shape)
        draws: list[np.ndarray] = []
        is_censored = []
        any_absent = np.asarray(data.absent).any()
        sweeps = WARM_UP_SWEEPS + MOST_DRAWS * SWEEPS_PER_DRAW
        for number in progress(range(sweeps), "drawing", sweeps):
            if number == SWEEPS_BEFORE_CHANCE:
                data = with_free_chance(data)
            if number == SWEEPS_BEFORE_REVISING:
                state, data = revised(state, data)
            if self.side is not None and (number < WARM_UP_SWEEPS or number % SWEEPS_PER_CURVE_STEP == 0):
                state = chain.fit_curve(state, data)
            if any_absent and number >= SWEEPS_BEFORE_OFF and number % SWEEPS_PER_DRAW:
                state = chain.draw_off(state, data, new_places(rng))
            state, sample = chain.sweep(state, data, rng)
            if number >= WARM_UP_SWEEPS and number % SWEEPS_PER_DRAW == 0:
                values, censored = (self.layout.turn(np.asarray(matrix)) for matrix in sample)
                # The chain draws (i, j) and (j, i) apart, so a map takes its two triangles in turn.
                if self.layout.problem.symmetric and len(draws) % 2:
                    values, censored = values.T, censored.T
                total += values
                draws.append(values[self.holes])
                is_censored.append(censored[self.holes])
        return _Run(state, total / MOST_DRAWS, np.array(draws), np.array(is_censored))

    def _with_longer_tail(self, run: _Run, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        is_aggravating = self.layout.problem.kind == "interactions" and self.side == "low"
        mean_fall = spreads * (INTERACTION_TAIL_SPREADS if is_aggravating else TAIL_SPREADS)
        falls_further = run.is_censored & (rng.random(run.draws.shape, np.float32) < TAIL_SHARE)
        falls = mean_fall * rng.standard_exponential(run.draws.shape, np.float32)
        return run.draws - np.where(falls_further, falls, 0)
