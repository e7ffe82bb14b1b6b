"""The sync client."""

import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar, Unpack

import httpx

from . import _calls as calls
from ._base import DEFAULT_TIMEOUT, BaseClient, Batch, pause_in_queue
from ._check import Amounts, Check, Subject, encode_check, reserving
from ._decision import Decision
from ._errors import HeadgateError
from ._fallback import OnError, OnFailure
from ._hold import Reservation
from ._quota import Quota
from ._transport import SyncTransport

T = TypeVar("T")


class Headgate(BaseClient):
    """Calls Headgate. Make one and share it: it is safe to use from many threads.

    Args:
        url: The server. The default is `HEADGATE_URL`.
        key: The API key. The default is `HEADGATE_KEY`.
        tenant: Your tenant's id, which makes the key of any other tenant a 401.
        timeout: The time limit of each call, in seconds.
        on_failure: What a check gets in an outage: "allow", "deny" or a `LocalLimit`.
        on_error: Is told of each error that is not raised, in place of the `headgate` logger.
        transport: Replaces the pool of connections, for a proxy or private certificates.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        tenant: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        on_failure: OnFailure = "allow",
        on_error: OnError | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        super().__init__(key, tenant, on_failure, on_error)
        self._transport = SyncTransport(url, tenant, timeout, transport)

    def check(self, **check: Unpack[Check]) -> Decision:
        """Decides and charges one request. If the decision has a `wait`, sit it out, or use `wait`."""
        try:
            return self._send(calls.check(encode_check(check)))
        except HeadgateError as error:
            return self._fallback.decide(check, error)

    def batch(self, checks: Iterable[Check]) -> list[Decision | HeadgateError]:
        """Decides up to 1,000 checks in one call, in order. A bad check has its error in its place."""
        batch = Batch(checks)
        try:
            answers = self._send(calls.batch(batch.bodies))
        except HeadgateError as error:
            answers = batch.failed(error)
        return batch.results(answers, self._fallback)

    def wait(self, **check: Unpack[Check]) -> Decision:
        """Is `check`, but returns when an allowed request's turn has come.

        It does not retry a rejection, but does keep a visitor's place in a waiting room, up to `max_wait`.
        """
        hold = self._hold(check, self._queue(check))
        hold._stop.set()
        return hold.decision

    def reserve(self, **estimate: Unpack[Check]) -> AbstractContextManager[Reservation]:
        """Charges an estimate, renews its slots during the block, and settles even if the block raises.

        The block also runs after a rejection, so look at `allowed`.
        """
        return self._holding(reserving(estimate))

    def settle(
        self,
        ticket: str | None,
        *,
        failed: bool = False,
        abandoned: bool = False,
        latency: float | None = None,
        **used: Unpack[Amounts],
    ) -> bool:
        """Frees a ticket's slots, corrects its reservation and tells its breakers.

        It gives False if there was nothing to do: the ticket had ended, or is None, as after an outage.
        """
        return self._send(calls.settle(ticket, used, failed, abandoned, latency)) if ticket else False

    def renew(self, ticket: str | None, **total: Unpack[Amounts]) -> Decision:
        """Restarts a ticket's slots, and grows its reservation to any totals given, if they fit."""
        try:
            return self._send(calls.renew(ticket, total))
        except HeadgateError as error:
            return self._fallback.decide(None, error)

    def record(self, **usage: Unpack[Check]) -> Quota:
        """Charges usage that has happened already, whatever the limits say. It never fails open."""
        return self._send(calls.record(usage))

    def quota(self, **subject: Unpack[Subject]) -> Quota:
        """Reads counters, and charges nothing."""
        return self._send(calls.quota(subject))

    def leave(self, **check: Unpack[Check]) -> bool:
        """Gives up a visitor's seat or place in a waiting room. Send the check that let them in."""
        return self._send(calls.leave(check))

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> "Headgate":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: calls.Call[T]) -> T:
        return self._transport.send(self._key, call)

    @contextmanager
    def _holding(self, check: Check) -> Iterator[Reservation]:
        hold = self._hold(check, self._queue(check))
        try:
            yield hold
        except BaseException as error:
            hold._end(error)
            raise
        hold._end()

    def _hold(self, check: Check, decision: Decision) -> Reservation:
        hold = Reservation(self, check, decision)
        hold._begin()
        return hold

    def _queue(self, check: Check) -> Decision:
        began, decision = time.monotonic(), self.check(**check)
        while (pause := pause_in_queue(check, decision, began)) is not None:
            time.sleep(pause)
            if (again := self.check(**check)).failure:
                break  # failing open would let the whole queue in at once
            decision = again
        return decision
