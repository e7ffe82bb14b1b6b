"""What the client does, and whom it tells, when Headgate does not answer."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any, Literal

from ._calls import Answer
from ._check import Check
from ._decision import Decision, read_decision
from ._errors import HeadgateError
from ._headers import make_headers
from ._local import LocalLimit, LocalLimiter

OnFailure = Literal["allow", "deny"] | LocalLimit
OnError = Callable[[HeadgateError], object]

_WARNING_INTERVAL = 10.0
_log = logging.getLogger("headgate")


class Fallback:
    def __init__(self, on_failure: OnFailure, on_error: OnError | None) -> None:
        if not isinstance(on_failure, LocalLimit) and on_failure not in ("allow", "deny"):
            raise ValueError('on_failure must be "allow", "deny" or a LocalLimit')
        self._deny = on_failure == "deny"
        self._local = LocalLimiter(on_failure) if isinstance(on_failure, LocalLimit) else None
        self._on_error = on_error
        self._warned = -math.inf

    def decide(self, check: Check | None, error: HeadgateError) -> Decision:
        """Decides in an outage, and raises any other error. A renewal has no check to limit locally."""
        if not error.is_outage:
            raise error
        self.tell(error)
        body: dict[str, Any] = {"allowed": True}
        if self._deny:
            body = {"allowed": False, "reason": "undecided"}
        elif self._local and check is not None:
            body = self._local.decide(check)
        return read_decision(body, make_headers(body), error)

    def resolve(self, check: Check, answer: Answer) -> Answer:
        """Is `decide` for one entry of a batch, whose error is a value."""
        if isinstance(answer, HeadgateError) and answer.is_outage:
            return self.decide(check, answer)
        return answer

    def tell(self, error: HeadgateError) -> None:
        """Reports an error that is raised to nobody."""
        if self._on_error is None:
            self._warn("a call to Headgate failed: %s", error)
            return
        try:
            self._on_error(error)
        except Exception as fault:  # a broken callback must not turn an outage into a 500
            self._warn("on_error raised %r", fault, trace=True)

    def _warn(self, message: str, error: Exception, trace: bool = False) -> None:
        if time.monotonic() - self._warned >= _WARNING_INTERVAL:
            self._warned = time.monotonic()
            _log.warning(message, error, exc_info=trace)
