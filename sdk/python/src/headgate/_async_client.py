"""The async client."""

import asyncio
import functools
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TypeVar, Unpack

import httpx

from . import _calls as calls
from ._base import DEFAULT_TIMEOUT, BaseClient, Batch, pause_in_queue
from ._check import Amounts, Check, Subject, encode_check, reserving
from ._decision import Decision
from ._errors import HeadgateError
from ._fallback import OnError, OnFailure
from ._hold import AsyncReservation
from ._quota import Quota
from ._rejections import Rejections
from ._sharing import SharedCalls
from ._tasks import Tasks
from ._transport import AsyncTransport

T = TypeVar("T")


class AsyncHeadgate(BaseClient):
    """`Headgate` for asyncio, with the same arguments and methods. Make one for each event loop.

    Checks made while a call is in flight share the next call. A check that the server has just rejected
    is refused without a call, for a second at most. Close the client to report the last of those.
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
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        super().__init__(key, tenant, on_failure, on_error)
        self._transport = AsyncTransport(url, tenant, timeout, transport)
        self._tasks = Tasks()
        self._shared = SharedCalls(self._transport, self._tasks)
        self._rejections = Rejections(self._transport, self._tasks, self._fallback)

    async def check(self, **check: Unpack[Check]) -> Decision:
        """Decides and charges one request. If the decision has a `wait`, sit it out, or use `wait`."""
        try:
            return await self._ask(check)
        except HeadgateError as error:
            return self._fallback.decide(check, error)

    async def batch(self, checks: Iterable[Check]) -> list[Decision | HeadgateError]:
        """Decides up to 1,000 checks in one call, in order. A bad check has its error in its place."""
        batch = Batch(checks)
        try:
            answers = await self._send(calls.batch(batch.bodies))
        except HeadgateError as error:
            answers = batch.failed(error)
        return batch.results(answers, self._fallback)

    async def wait(self, **check: Unpack[Check]) -> Decision:
        """Is `check`, but returns when an allowed request's turn has come.

        It does not retry a rejection, but does keep a visitor's place in a waiting room, up to `max_wait`.
        """
        hold = await self._hold(check, await self._queue(check))
        hold._stop_renewing()
        return hold.decision

    def reserve(self, **estimate: Unpack[Check]) -> AbstractAsyncContextManager[AsyncReservation]:
        """Charges an estimate, renews its slots during the block, and settles even if the block raises.

        The block also runs after a rejection, so look at `allowed`.
        """
        return self._holding(reserving(estimate))

    async def settle(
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
        return await self._send(calls.settle(ticket, used, failed, abandoned, latency)) if ticket else False

    async def renew(self, ticket: str | None, **total: Unpack[Amounts]) -> Decision:
        """Restarts a ticket's slots, and grows its reservation to any totals given, if they fit."""
        try:
            return await self._send(calls.renew(ticket, total))
        except HeadgateError as error:
            return self._fallback.decide(None, error)

    async def record(self, **usage: Unpack[Check]) -> Quota:
        """Charges usage that has happened already, whatever the limits say. It never fails open."""
        return await self._send(calls.record(usage))

    async def quota(self, **subject: Unpack[Subject]) -> Quota:
        """Reads counters, and charges nothing."""
        return await self._send(calls.quota(subject))

    async def leave(self, **check: Unpack[Check]) -> bool:
        """Gives up a visitor's seat or place in a waiting room. Send the check that let them in."""
        return await self._send(calls.leave(check))

    async def aclose(self) -> None:
        """Sends what the client still holds, and closes its connections."""
        await self._flush()
        await self._transport.close()

    async def __aenter__(self) -> "AsyncHeadgate":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _flush(self) -> None:
        self._rejections.report()
        await self._tasks.finish()

    async def _send(self, call: calls.Call[T]) -> T:
        return await self._transport.send(self._key, call)

    async def _ask(self, check: Check) -> Decision:
        body, sent = encode_check(check), time.monotonic()
        if (repeated := self._rejections.repeat(self._key, body)) is not None:
            return repeated
        decision = await self._shared.check(self._key, body, functools.partial(self._settle_late, check))
        if not (check.get("dry_run") or check.get("idempotency_key")):
            self._rejections.remember(self._key, body, decision, sent)
        return decision

    async def _settle_late(self, check: Check, decision: Decision, cancelled: bool) -> None:
        """Frees slots that nobody else can. A caller that timed out may have gone ahead, so gets no refund."""
        if not check.get("idempotency_key"):  # a retry would be given the same ticket
            await AsyncReservation(self, check if cancelled else {}, decision)._end()

    @asynccontextmanager
    async def _holding(self, check: Check) -> AsyncIterator[AsyncReservation]:
        hold = await self._hold(check, await self._queue(check))
        try:
            yield hold
        except BaseException as error:
            await hold._end(error)
            raise
        await hold._end()

    async def _hold(self, check: Check, decision: Decision) -> AsyncReservation:
        hold = AsyncReservation(self, check, decision)
        await hold._begin()
        return hold

    async def _queue(self, check: Check) -> Decision:
        began, decision = time.monotonic(), await self.check(**check)
        while (pause := pause_in_queue(check, decision, began)) is not None:
            await asyncio.sleep(pause)
            if (again := await self.check(**check)).failure:
                break  # failing open would let the whole queue in at once
            decision = again
        return decision
