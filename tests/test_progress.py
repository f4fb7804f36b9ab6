import io
import sys
import time

import pytest

from genefill.support import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("total", "expected"), [(3, "1/3 ["), (None, "1 of at most 3 steps")])
def test_the_time_left_is_shown_within_a_long_step(monkeypatch, total, expected):
    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.01)
    for step in progress.progress(range(3), "fitting", total):
        for _ in range(500):
            if step != 1 or expected in terminal.getvalue():
                break
            time.sleep(0.01)
    assert expected in terminal.getvalue()
