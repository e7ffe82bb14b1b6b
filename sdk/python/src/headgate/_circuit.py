"""Stops the client from waiting for a server that is down."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ._errors import HeadgateError, Unreachable

_OUTAGES_TO_OPEN = 3
_PROBE_INTERVAL = 1.0


class Circuit:
    """After a few outages in a row, calls fail at once, and one goes each second as a probe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._outages = 0
        self._next_probe = 0.0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        self._admit()
        try:
            yield
        except HeadgateError as error:
            self._note(error.is_outage)
            raise
        self._note(False)

    def _admit(self) -> None:
        with self._lock:
            if self._outages < _OUTAGES_TO_OPEN:
                return
            if time.monotonic() < self._next_probe:
                raise Unreachable("Headgate is not being called, because the last calls failed")
            self._next_probe = time.monotonic() + _PROBE_INTERVAL

    def _note(self, outage: bool) -> None:
        with self._lock:
            self._outages = self._outages + 1 if outage else 0
            if self._outages == _OUTAGES_TO_OPEN:
                self._next_probe = time.monotonic() + _PROBE_INTERVAL
