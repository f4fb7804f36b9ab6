"""How a store's failures reach the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from genefill.support.errors import Refusal, one_line
from genefill.tracking import location

LONGEST_QUOTED_ERROR = 200
"""Characters of a store's error that a message quotes. SQLAlchemy's errors go on to give the whole statement."""


class StoreError(Refusal):
    """The store can't be reached, read or written."""


class ExperimentDeleted(StoreError):
    """MLflow keeps a deleted experiment's name taken until the store is purged."""


@contextmanager
def talking_to(uri: str) -> Iterator[None]:
    """Turn any error in the block into a `StoreError` that names the store and shows no password."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # MLflow passes on the errors of SQLAlchemy, requests and the file system.
        place = location.shown(uri)
        cause = location.without_secret(one_line(error), uri)[:LONGEST_QUOTED_ERROR]
        # A traceback would print the first error as it is.
        origin = None if location.has_secret(uri) else error
        raise StoreError(f"can't use the MLflow store at {place} ({cause})") from origin
