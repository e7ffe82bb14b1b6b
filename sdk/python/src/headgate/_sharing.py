"""Shared calls: checks made while a call is in flight go together in the next."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from . import _calls as calls
from ._check import MAX_BATCH_LENGTH
from ._decision import Decision
from ._errors import HeadgateError
from ._headers import make_headers
from ._tasks import Tasks
from ._transport import AsyncTransport

_MAX_POLICIES = 1000

# Settles the ticket of a decision that came too late. It is told whether the caller was cancelled.
OnLate = Callable[[Decision, bool], Coroutine[Any, Any, None]]


@dataclass
class _Waiter:
    body: bytes
    answer: asyncio.Future[Decision]
    on_late: OnLate


class SharedCalls:
    """Keeps one call in flight for each key. There is no timer, so a lone check goes at once."""

    def __init__(self, transport: AsyncTransport, tasks: Tasks) -> None:
        self._transport = transport
        self._tasks = tasks
        self._lanes: dict[str, list[_Waiter]] = {}
        self._policies: dict[tuple[object, ...], str] = {}

    async def check(self, key: str, body: bytes, on_late: OnLate) -> Decision:
        loop = asyncio.get_running_loop()
        waiter = _Waiter(body, loop.create_future(), on_late)
        if key not in self._lanes:
            lane = self._lanes[key] = [waiter]
            self._tasks.start(self._drain(key)).add_done_callback(lambda _: self._after_drain(key, lane, waiter))
            return await self._await(waiter)
        self._lanes[key].append(waiter)
        # The time behind the call in flight counts toward the limit.
        timer = loop.call_later(self._transport.timeout, self._expire, waiter)
        try:
            return await self._await(waiter)
        finally:
            timer.cancel()

    async def _await(self, waiter: _Waiter) -> Decision:
        try:
            return await waiter.answer
        except asyncio.CancelledError:
            # The answer may have come just before, with a ticket that the caller will never see.
            if not waiter.answer.cancelled() and waiter.answer.exception() is None:
                self._tasks.start(waiter.on_late(waiter.answer.result(), True))
            raise

    def _expire(self, waiter: _Waiter) -> None:
        self._deliver(waiter, self._transport.late())

    async def _drain(self, key: str) -> None:
        lane = self._lanes[key]
        while group := _take(lane):
            for waiter, answer in zip(group, await self._ask(key, [waiter.body for waiter in group])):
                self._deliver(waiter, answer)
        del self._lanes[key]

    def _after_drain(self, key: str, lane: list[_Waiter], first: _Waiter) -> None:
        """The lane is still there if the task was cancelled, maybe before it began. Only the first has no timer."""
        if self._lanes.get(key) is lane:
            del self._lanes[key]
            self._expire(first)

    async def _ask(self, key: str, bodies: list[bytes]) -> list[Decision | Exception]:
        try:
            if len(bodies) == 1:
                return [self._note_policy(await self._transport.send(key, calls.check(bodies[0])))]
            return [self._add_policy(answer) for answer in await self._transport.send(key, calls.batch(bodies))]
        except Exception as error:  # whatever it is, the callers must hear of it
            return [error] * len(bodies)

    def _deliver(self, waiter: _Waiter, answer: Decision | Exception) -> None:
        if waiter.answer.done():
            if isinstance(answer, Decision) and answer.ticket:
                self._tasks.start(waiter.on_late(answer, waiter.answer.cancelled()))
        elif isinstance(answer, Decision):
            waiter.answer.set_result(answer)
        else:
            waiter.answer.set_exception(answer)

    def _note_policy(self, decision: Decision) -> Decision:
        """A batch does not give a rule's period, so RateLimit-Policy is taken from the last lone check."""
        if policy := decision.headers.get("RateLimit-Policy"):
            if len(self._policies) >= _MAX_POLICIES:
                self._policies.clear()
            self._policies[_rule_of(decision)] = policy
        return decision

    def _add_policy(self, answer: calls.Answer) -> calls.Answer:
        if isinstance(answer, HeadgateError) or not (policy := self._policies.get(_rule_of(answer))):
            return answer
        return replace(answer, headers=make_headers(answer.json, policy))


def _rule_of(decision: Decision) -> tuple[object, ...]:
    return decision.plan, decision.owner, decision.rule, decision.limit


def _take(lane: list[_Waiter]) -> list[_Waiter]:
    """Removes the next call's checks. Those whose callers have gone are never sent."""
    lane[:] = [waiter for waiter in lane if not waiter.answer.done()]
    count = calls.fitting([waiter.body for waiter in lane[:MAX_BATCH_LENGTH]])
    group, lane[:count] = lane[:count], []
    return group
