"""Keep MLflow in a second process, so that its import runs beside those of JAX and pandas.

Each takes over a second, and threads would only take turns at it. The command still waits for the answer to each
request, so the store is opened, and its failures are met, at the same points as without that process.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Any, NamedTuple, cast

from genefill.support.errors import Refusal
from genefill.tracking import location
from genefill.tracking.errors import StoreError, talking_to

if TYPE_CHECKING:
    from genefill.tracking.store import Store

OPEN = "open"
"""The request that opens a store. Any other names a method of the store that was opened last."""


class _Answer(NamedTuple):
    value: Any = None
    error: Refusal | None = None


class _StoreProcess:
    """It ends when its input does, and so never outlives the command by more than one request."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"]
        # It multiplies no matrices, and OpenBLAS's other threads would spin as they start.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        errors = subprocess.DEVNULL if sys.stderr is None else None
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=environment, process_group=0
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._busy = threading.Lock()

    def ask(self, uri: str, request: str, *arguments: Any) -> Any:
        """A thread does the talking, since Ctrl-C would else leave half a message in a pipe."""
        answers: SimpleQueue[_Answer] = SimpleQueue()
        threading.Thread(target=lambda: answers.put(self._exchange(uri, request, arguments)), daemon=True).start()
        answer = answers.get()
        if answer.error:
            raise answer.error
        return answer.value

    def _exchange(self, uri: str, request: str, arguments: tuple[Any, ...]) -> _Answer:
        try:
            with self._busy, talking_to(uri):
                _send((request, arguments), self._requests)
                return pickle.load(self._answers)
        except StoreError as error:
            return _Answer(error=error)

    def stop(self) -> None:
        """One that is at work is left to finish, since a database that was stopped half made is of no use."""
        if self._busy.locked():
            return
        self._process.kill()
        self._process.wait()
        self._answers.close()
        with suppress(BrokenPipeError):
            self._requests.close()


class _StandIn:
    """Passes each call of a `Store`'s methods on to the process."""

    def __init__(self, process: _StoreProcess, uri: str) -> None:
        self._process = process
        self.uri = uri

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._process.ask, self.uri, method)


_current: _StoreProcess | None = None


@contextmanager
def importing_beside() -> Iterator[None]:
    """Within the block, `open_store` uses the second process, unless there is no time to be gained by it."""
    global _current
    if "mlflow" in sys.modules or os.process_cpu_count() == 1:
        yield
        return
    process = _current = _StoreProcess()
    try:
        yield
    finally:
        _current = None
        process.stop()


def open_store(uri: str | None, experiment: str) -> Store:
    """The store and the experiment are made if they are missing."""
    if _current is None:
        from genefill.tracking.store import Store

        return Store(uri, experiment)
    uri = location.resolved(uri)
    _current.ask(uri, OPEN, uri, experiment)
    return cast("Store", _StandIn(_current, uri))


def serve() -> None:
    """The second process's whole life."""
    # A scheduler signals every process of a job, and the command needs this one to mark its run as KILLED.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    gc.disable()  # It would find little to free in so short a life.
    _import_mlflow()
    from genefill.tracking.store import Store

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        while True:
            request, arguments = pickle.load(sys.stdin.buffer)
            try:
                if request == OPEN:
                    store = Store(*arguments)
                    answer = _Answer()
                else:
                    with talking_to(store.uri):
                        answer = _Answer(getattr(store, request)(*arguments))
            except Refusal as error:
                answer = _Answer(error=error)
            _send(answer, answers)


def _import_mlflow() -> None:
    """MLflow imports pandas if it can, which takes a quarter of the time, and recording a run has no use for it."""
    sys.modules["pandas"] = None  # type: ignore[assignment]
    import_module("mlflow.store.tracking.sqlalchemy_store")  # MLflow would leave this until a database is opened.
    del sys.modules["pandas"]


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
