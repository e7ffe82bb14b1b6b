"""Remembered rejections: refuses a repeated check without a call, and reports how often it did."""

import asyncio
import json
import math
import time
from collections import Counter, OrderedDict, defaultdict

from . import _calls as calls
from ._check import MAX_BATCH_LENGTH
from ._decision import Decision, read_decision
from ._errors import HeadgateError
from ._fallback import Fallback
from ._headers import make_headers
from ._tasks import Tasks
from ._transport import AsyncTransport

_MAX_ENTRIES = 4096
_LONGEST_MS = 1000
_REPORT_DELAY = 0.5


class Rejections:
    def __init__(self, transport: AsyncTransport, tasks: Tasks, fallback: Fallback) -> None:
        self._transport = transport
        self._tasks = tasks
        self._fallback = fallback
        self._known: OrderedDict[tuple[str, bytes], tuple[Decision, float]] = OrderedDict()
        self._refused: Counter[tuple[str, bytes, str | None, str | None]] = Counter()
        self._timer: asyncio.TimerHandle | None = None

    def remember(self, key: str, body: bytes, decision: Decision, sent: float) -> None:
        """Keeps only what the server offers. It offers no rejection that must reach it, as toward a ban."""
        self._known.pop((key, body), None)
        if decision.allowed or not decision.json.get("repeat_for_ms"):
            return
        self._known[key, body] = decision, sent
        if len(self._known) > _MAX_ENTRIES:
            self._known.popitem(last=False)

    def repeat(self, key: str, body: bytes) -> Decision | None:
        if (known := self._known.get((key, body))) is None:
            return None
        decision, sent = known
        age_ms = (time.monotonic() - sent) * 1000
        entry = key, body, decision.rule, decision.reason
        countable = entry in self._refused or len(self._refused) < _MAX_ENTRIES
        if age_ms >= min(decision.json["repeat_for_ms"], _LONGEST_MS) or not countable:
            return None
        self._refused[entry] += 1
        self._timer = self._timer or asyncio.get_running_loop().call_later(_REPORT_DELAY, self.report)
        return _counted_down(decision, age_ms)

    def report(self) -> None:
        """Starts to send what has been refused, so that it shows in usage and alerts."""
        if self._timer:
            self._timer.cancel()
        refused, self._refused, self._timer = self._refused, Counter(), None
        entries = defaultdict(list)
        for (key, body, rule, reason), count in refused.items():
            entry = {"check": json.loads(body), "rule": rule or "", "reason": reason, "count": count}
            entries[key].append(json.dumps(entry, ensure_ascii=False, separators=(",", ":")).encode())
        for key, of_key in entries.items():
            self._tasks.start(self._send(key, of_key))

    async def _send(self, key: str, entries: list[bytes]) -> None:
        while count := calls.fitting(entries[:MAX_BATCH_LENGTH]):
            try:
                await self._transport.send(key, calls.rejections(entries[:count]))
            except HeadgateError as error:  # not sent again, since it may have been counted
                self._fallback.tell(error)
            del entries[:count]


def _counted_down(decision: Decision, age_ms: float) -> Decision:
    body = dict(decision.json)
    for name in ("retry_after_ms", "reset_ms", "repeat_for_ms"):
        if body.get(name):
            body[name] = max(math.ceil(body[name] - age_ms), 1)
    return read_decision(body, make_headers(body, decision.headers.get("RateLimit-Policy")))
