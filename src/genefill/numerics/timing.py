"""Time a solve apart from its compilation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jax import monitoring


@dataclass
class Timing:
    solve_seconds: float = 0.0
    compile_seconds: float = 0.0
    compilations: int = 0


@contextmanager
def timed() -> Iterator[Timing]:
    """Fills in the timing when the block ends. Tracing and lowering count as compilation."""
    timing = Timing()
    spans: list[tuple[float, float]] = []

    def listen(event: str, start_time: float, end_time: float, **details: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))
            timing.compilations += event.endswith("backend_compile_duration")

    monitoring.register_event_time_span_listener(listen)
    began = time.perf_counter()
    try:
        yield timing
    finally:
        elapsed = time.perf_counter() - began
        monitoring.unregister_event_time_span_listener(listen)
    reached = 0.0
    for start, end in sorted(spans):  # traces nest, so count each moment once
        timing.compile_seconds += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    timing.solve_seconds = max(0.0, elapsed - timing.compile_seconds)
