"""What the sync and async clients share."""

import copy
import os
import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ._calls import Answer
from ._check import Check, encode_check, max_wait_of
from ._decision import Decision
from ._errors import HeadgateError
from ._fallback import Fallback, OnError, OnFailure

DEFAULT_TIMEOUT = 0.25
_SHORTEST_PAUSE = 0.01

Client = TypeVar("Client", bound="BaseClient")


class BaseClient:
    def __init__(self, key: str | None, tenant: str | None, on_failure: OnFailure, on_error: OnError | None) -> None:
        self.tenant = tenant
        self._key = (os.environ.get("HEADGATE_KEY", "") if key is None else key).strip()
        self._fallback = Fallback(on_failure, on_error)

    def with_key(self: Client, key: str | None) -> Client:
        """A client with another API key. It is cheap, and shares this one's connections.

        If the key is your caller's, set `tenant`. Otherwise anyone who can sign up on the same server
        can make themselves a key that passes.
        """
        other = copy.copy(self)
        other._key = (key or "").strip()
        return other


class Batch:
    """Checks for one call. One that cannot be sent fails alone."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self._checks = list(checks)
        self._encoded = [_try_to_encode(check) for check in self._checks]
        self.bodies = [body for body in self._encoded if isinstance(body, bytes)]

    def failed(self, error: HeadgateError) -> list[Answer]:
        if not error.is_outage:
            raise error
        return [error] * len(self.bodies)

    def results(self, answers: Sequence[Answer], fallback: Fallback) -> list[Answer]:
        sent = iter(answers)
        return [
            fallback.resolve(check, next(sent)) if isinstance(body, bytes) else body
            for check, body in zip(self._checks, self._encoded)
        ]


def _try_to_encode(check: Check) -> bytes | HeadgateError:
    try:
        return encode_check(check)
    except HeadgateError as error:
        return error


def pause_in_queue(check: Check, decision: Decision, began: float) -> float | None:
    """When a visitor in a waiting room's queue should ask again, or None if they should not."""
    if decision.reason != "queued" or check.get("dry_run"):
        return None
    pause, most = max(decision.retry_after, _SHORTEST_PAUSE), max_wait_of(check)
    return pause if most is None or time.monotonic() - began + pause <= most else None
