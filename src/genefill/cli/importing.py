"""Import the libraries without searching them for garbage."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_libraries() -> Iterator[None]:
    """What imports make lasts as long as the process, so collecting among it would only cost time.

    A process that has JAX already has done other work, whose garbage must stay collectable.
    """
    if "jax" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
