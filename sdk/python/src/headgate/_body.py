"""A sync response's body, which holds the request's slots."""

import weakref
from collections.abc import Iterable

from ._hold import Reservation


class Body:
    """Settles when it is closed. A server that closes it before its end has lost its caller."""

    def __init__(self, chunks: Iterable[bytes], hold: Reservation, unread_is_normal: bool = False) -> None:
        self._chunks = chunks
        self._iterator = iter(chunks)
        self._hold = hold
        self._complete = unread_is_normal
        # Outer middleware may drop a response unclosed. Its slots must then be left to run out.
        weakref.finalize(self, hold._stop.set)

    def __iter__(self) -> "Body":
        return self

    def __next__(self) -> bytes:
        try:
            return next(self._iterator)
        except StopIteration:
            self._complete = True
            raise
        except BaseException as error:
            self._hold._end(error)
            raise

    def close(self) -> None:
        if not self._complete:
            self._hold.abandon()
        try:
            if close := getattr(self._chunks, "close", None):
                close()
        finally:
            self._hold._end()
