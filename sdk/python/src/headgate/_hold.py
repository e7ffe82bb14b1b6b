"""A decision's ticket, from the check to the settlement."""

import asyncio
import threading
import time
from typing import TYPE_CHECKING, Any, Unpack

from . import _calls as calls
from ._check import Amounts, Check, known_fields, refund_of
from ._decision import Decision
from ._errors import HeadgateError

if TYPE_CHECKING:
    from ._async_client import AsyncHeadgate
    from ._client import Headgate

# At a third of a slot's life, one renewal can be lost.
_RENEWALS_PER_TTL = 3


class _Work:
    """What became of the work that a decision let through."""

    def __init__(self, check: Check, decision: Decision) -> None:
        self.decision = decision
        self._check = check
        self._used: Any = {}
        self._began: float | None = None
        self._latency: float | None = None
        self._failed = self._abandoned = self._ended = False

    @property
    def allowed(self) -> bool:
        return self.decision.allowed

    def __bool__(self) -> bool:
        return self.allowed

    def used(self, **amounts: Unpack[Amounts]) -> None:
        """Sets the real amounts, to settle with. One that is never set stays as it was reserved."""
        given = known_fields(amounts, Amounts)
        if "units" in given:
            given["units"] = {**self._used.get("units", {}), **given["units"]}
        self._used.update(given)

    def answered(self, failed: bool = False) -> None:
        """Tells breakers how the work went. The first call sets the latency, so a long stream is not slow."""
        if self._latency is None and self._began is not None:
            self._latency = time.monotonic() - self._began
        # An error after a hang-up is most likely about the hang-up.
        self._failed = self._failed or (failed and not self._abandoned)

    def abandon(self) -> None:
        """Says that the caller has given up, which tells breakers nothing about the backend."""
        self._abandoned = True

    def _note(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, Exception):  # cancelled or interrupted
            self.abandon()
        self.answered(failed=error is not None)

    def _settlement(self) -> calls.Call[bool] | None:
        """Gives the call only once."""
        ended, self._ended = self._ended, True
        if ended or not self.decision.ticket:
            return None
        if self._began is None:
            return calls.settle(self.decision.ticket, refund_of(self._check), False, True, None)
        watched = any(rule.state for rule in self.decision.rules)
        latency = self._latency if watched else None
        return calls.settle(self.decision.ticket, self._used, watched and self._failed, self._abandoned, latency)


class Reservation(_Work):
    """What `with Headgate.reserve(…)` gives. It is true if `allowed`."""

    def __init__(self, client: "Headgate", check: Check, decision: Decision) -> None:
        super().__init__(check, decision)
        self._client = client
        self._stop = threading.Event()
        if decision.slot_ttl:
            threading.Thread(target=self._keep_slots, name="headgate-renew", daemon=True).start()

    def grow(self, **total: Unpack[Amounts]) -> Decision:
        """Raises the reservation to these totals. If they do not fit, it stays as it was."""
        return self._client.renew(self.decision.ticket, **total)

    def _begin(self) -> None:
        """Sits out the wait."""
        try:
            if self.decision.wait:
                time.sleep(self.decision.wait)
        except BaseException as error:
            self._end(error)
            raise
        self._began = time.monotonic()

    def _keep_slots(self) -> None:
        while not self._stop.wait(self.decision.slot_ttl / _RENEWALS_PER_TTL):
            try:
                self._client._send(calls.renew(self.decision.ticket, {}))
            except HeadgateError as error:
                if not self._stop.is_set():
                    self._client._fallback.tell(error)
                if error.status == 404:
                    return

    def _end(self, error: BaseException | None = None) -> None:
        """A failure to settle is only told, since raising it would hide the work's own result."""
        self._stop.set()
        self._note(error)
        try:
            if call := self._settlement():
                self._client._send(call)
        except HeadgateError as failure:
            self._client._fallback.tell(failure)


class AsyncReservation(_Work):
    """What `async with AsyncHeadgate.reserve(…)` gives. It is true if `allowed`."""

    def __init__(self, client: "AsyncHeadgate", check: Check, decision: Decision) -> None:
        super().__init__(check, decision)
        self._client = client
        self._keeper = asyncio.create_task(self._keep_slots()) if decision.slot_ttl else None

    async def grow(self, **total: Unpack[Amounts]) -> Decision:
        """Raises the reservation to these totals. If they do not fit, it stays as it was."""
        return await self._client.renew(self.decision.ticket, **total)

    async def _begin(self) -> None:
        try:
            if self.decision.wait:
                await asyncio.sleep(self.decision.wait)
        except BaseException as error:
            await self._end(error)
            raise
        self._began = time.monotonic()

    async def _keep_slots(self) -> None:
        while not self._ended:
            await asyncio.sleep(self.decision.slot_ttl / _RENEWALS_PER_TTL)
            try:
                await self._client._send(calls.renew(self.decision.ticket, {}))
            except HeadgateError as error:
                self._client._fallback.tell(error)
                if error.status == 404:
                    return

    def _stop_renewing(self) -> None:
        if self._keeper:
            self._keeper.cancel()

    async def _end(self, error: BaseException | None = None) -> None:
        self._stop_renewing()
        self._note(error)
        if self.decision.ticket and not self._ended:
            # In a task of its own, the settlement outlives a caller that is cancelled.
            await asyncio.shield(self._client._tasks.start(self._settle()))

    async def _settle(self) -> None:
        try:
            if call := self._settlement():
                await self._client._send(call)
        except HeadgateError as failure:
            self._client._fallback.tell(failure)
