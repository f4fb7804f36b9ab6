"""Hold a run to its time limit. Nothing within a process can stop native code, so such a run gets another process."""

import faulthandler
import multiprocessing
import os
import pickle
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from joblib.externals.loky.backend import get_context

from genefill.runs.job import Job
from genefill.support.compiled import keep_compiled
from genefill.support.errors import Refusal, exit_as_failure, one_line
from genefill.support.programs import kill_with_descendants
from genefill.tracking import tag_names
from genefill.tracking.processes import this_process
from genefill.tracking.recording import Recording
from genefill.tracking.store import Store, StoreError

GRACE_SECONDS = 30
"""A runner ends itself this long after the limit, in case the process that should have ended it was killed."""

LONGEST_LIMIT_SECONDS = 2_000_000
"""The system can't wait much longer in one call, so a higher limit is lowered to this, which is 23 days."""


class CutShort(Refusal):
    """A run passed its time limit, or its process died."""


class _Runner:
    """A process that calls what it is sent. It is kept from run to run, since importing the libraries takes seconds.

    Attributes:
        name: The process, as the tags of its runs name it.
    """

    def __init__(self) -> None:
        # JAX can't be forked, and unlike the standard library's "spawn", loky doesn't run the user's script again.
        context = get_context("loky")
        self._connection, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end,), daemon=True)
        self._process.start()
        other_end.close()
        self.name = ""
        self.has_opened_store = False

    def call(self, seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Any]:
        """The function's answer and its error, of which one is None."""
        try:
            self._connection.send((seconds, function, arguments))
            # The runner gives its name once it has imported all it needs, and only then does the clock start.
            self.name = self._connection.recv()
            if not self._connection.poll(seconds):
                raise CutShort(f"it was stopped at its time limit of {seconds:g} s")
            return self._connection.recv()
        except EOFError, ConnectionError:
            self._process.join()
            raise CutShort(f"its process ended with status {self._process.exitcode} and no result") from None

    def kill(self) -> None:
        if self._process.is_alive():
            kill_with_descendants(self._process.pid)
        self._process.join()
        self._connection.close()


_runner: _Runner | None = None


def call_within[Answer](seconds: float | None, function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Call the function, and raise `CutShort` if it takes longer. With no limit, it is called in this process."""
    if seconds is None:
        return function(*arguments)
    try:
        answer, error = _current_runner().call(min(seconds, LONGEST_LIMIT_SECONDS), function, arguments)
    except BaseException:
        stop_runner()
        raise
    if error is not None:
        raise error
    return answer


def run_within_limit[Answer](
    job: Job, tags: Mapping[str, str], function: Callable[..., Answer], *arguments: Any
) -> Answer:
    """Call a function that records the job's run, and end that run if the function can't.

    A job that is cut short before it has opened its run gets one, with these `tags`.
    """
    if job.time_limit is None:
        return function(*arguments)
    runner = _current_runner()
    try:
        if not runner.has_opened_store:
            call_within(LONGEST_LIMIT_SECONDS, _open_store, job)
            runner.has_opened_store = True
        return call_within(job.time_limit, function, *arguments)
    except CutShort as cause:
        with suppress(StoreError):
            store = Store(job.uri, job.experiment)
            if not _end_open_runs(store, runner, "FAILED", str(cause)):
                recording = Recording(store)
                with recording.running(job.title, tags):
                    recording.log(params=job.params)
                    recording.end("FAILED", str(cause))
        raise
    except KeyboardInterrupt:
        with suppress(StoreError):
            _end_open_runs(Store(job.uri, job.experiment), runner, "KILLED", "interrupted")
        raise


def stop_runner() -> None:
    """A later command may have another working folder or other plug-ins, and so gets a new runner."""
    global _runner
    if _runner is not None:
        runner, _runner = _runner, None
        runner.kill()


def _current_runner() -> _Runner:
    global _runner
    if _runner is None:
        _runner = _Runner()
    return _runner


def _open_store(job: Job) -> None:
    """The first opening of a store imports much of MLflow, which takes seconds that are no part of a run."""
    with suppress(StoreError):
        Store(job.uri, job.experiment)


def _end_open_runs(store: Store, runner: _Runner, status: str, cause: str) -> bool:
    """Whether the runner had left any run open."""
    running = store.runs("attributes.status = 'RUNNING'")
    left_open = [run for run in running if run.data.tags.get(tag_names.OWNER) == runner.name]
    for run in left_open:
        store.end(run.info.run_id, status, cause)
    return bool(left_open)


def _serve(connection: Connection) -> None:
    """The runner's whole life. It ends when the process that started it does."""
    # Being a daemon gets it ended at its parent's exit, but would also forbid a solver to start processes.
    multiprocessing.current_process().daemon = False
    import_module("genefill.runs.pipeline")
    keep_compiled()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt), Path(os.devnull).open("w") as nowhere:
        while True:
            seconds, function, arguments = connection.recv()
            connection.send(this_process())
            # This timer is a thread in C, so it fires even while Python's lock is held.
            faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, exit=True, file=nowhere)
            answer_and_error = _attempt(function, arguments)
            faulthandler.cancel_dump_traceback_later()
            connection.send(answer_and_error)


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, BaseException | None]:
    try:
        with exit_as_failure():
            return function(*arguments), None
    except BaseException as error:
        return None, _sendable(error)


def _sendable(error: BaseException) -> BaseException:
    """The error with its traceback as a note, or a stand-in for one that pickle can't rebuild."""
    where = "".join(traceback.format_tb(error.__traceback__))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(one_line(error))
    error.add_note(where)
    return error
