"""Time a solve apart from its compilation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jax import monitoring


@dataclass
class Timing:
    """The seconds spent compiling, the other seconds, and the number of functions that were compiled."""

    solve_seconds: float = 0.0
    compile_seconds: float = 0.0
    compilations: int = 0


@contextmanager
def timed() -> Iterator[Timing]:
    """Gives a timing that is filled in when the block ends. Tracing and lowering count as compilation."""
    timing = Timing()
    compile_spans: list[tuple[float, float]] = []

    def listen(event: str, start_time: float, end_time: float, **details: Any) -> None:
        if not event.startswith("/jax/core/compile/"):
            return
        compile_spans.append((start_time, end_time))
        if event.endswith("backend_compile_duration"):
            timing.compilations += 1

    monitoring.register_event_time_span_listener(listen)
    began = time.perf_counter()
    try:
        yield timing
    finally:
        elapsed = time.perf_counter() - began
        monitoring.unregister_event_time_span_listener(listen)
    timing.compile_seconds = _length_of_union(compile_spans)
    timing.solve_seconds = max(0.0, elapsed - timing.compile_seconds)


def _length_of_union(spans: list[tuple[float, float]]) -> float:
    """Traces nest, so their spans overlap. This counts each moment once."""
    length = 0.0
    counted_until = 0.0
    for start, end in sorted(spans):
        length += max(0.0, end - max(start, counted_until))
        counted_until = max(counted_until, end)
    return length
