import numpy as np
import pytest

from genefill import Refusal, validation
from genefill.missingness import Holdout

ZERO = Holdout(rows=np.array([0]), columns=np.array([0]), truth=np.array([0.0]))
"""One held-out entry whose truth is 0, so an estimate's error is its size."""


def estimate(error):
    return np.array([[error]])


def candidates(errors):
    return (({"number": number}, estimate(error)) for number, error in enumerate(errors))


def test_choose_takes_the_first_of_the_least_errors():
    choice = validation.choose(candidates([3, np.nan, 1, -1, 2]), ZERO)
    assert choice.settings == {"number": 2}
    assert choice.fitted == estimate(1)
    np.testing.assert_array_equal(choice.path.rmse, [3, np.nan, 1, 1, 2])


def test_choose_stops_when_its_patience_runs_out():
    choice = validation.choose(candidates([3, 4, 2, 5, 6, 0]), ZERO, patience=2)
    assert choice.settings == {"number": 2}
    assert list(choice.path.number) == [0, 1, 2, 3, 4]


def test_choose_refuses_if_nothing_is_finite():
    with pytest.raises(Refusal, match="finite"):
        validation.choose(candidates([np.nan, np.inf]), ZERO)


def distance_from_8_and_a_ninth(settings, best):
    return estimate(1 + abs(np.log(settings["up"] / 8)) + abs(np.log(settings["down"] * 9)))


def test_search_moves_each_setting_the_way_that_helps():
    choice = validation.search(distance_from_8_and_a_ninth, {"up": 1, "down": 1}, {"up": 2, "down": 3}, ZERO)
    assert choice.settings == pytest.approx({"up": 8, "down": 1 / 9})
    assert list(choice.path.up[:5]) == [1, 2, 4, 8, 16]
    assert list(choice.path.down[5:]) == pytest.approx([3, 1 / 3, 1 / 9, 1 / 27])


def test_search_keeps_within_its_limits():
    start = {"up": 1, "down": 1}
    choice = validation.search(distance_from_8_and_a_ninth, start, {"up": 2}, ZERO, limits={"up": (1, 5)})
    assert choice.settings == {"up": 4, "down": 1}
    assert choice.path.up.max() == 4


def test_search_starts_each_fit_from_the_best_so_far():
    starts = []

    def fit(settings, best):
        starts.append(None if best is None else best.item())
        return estimate(abs(settings["x"] - 2) + 1)

    validation.search(fit, {"x": 1}, {"x": 2}, ZERO)
    assert starts == [None, 2, 1]
