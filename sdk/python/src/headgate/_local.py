"""The limit that a process enforces alone during an outage."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from ._check import Check

_MAX_SUBJECTS = 10_000


@dataclass(frozen=True)
class LocalLimit:
    """`limit` in each `period` of seconds, for each user or else each address, in this process."""

    limit: int
    period: float

    def __post_init__(self) -> None:
        if not (self.limit > 0 and 0 < self.period < math.inf):
            raise ValueError("a local limit and its period must be above zero")


class LocalLimiter:
    """Token buckets. The subject seen longest ago is forgotten first."""

    def __init__(self, limit: LocalLimit) -> None:
        self._limit = limit.limit
        self._rate = limit.limit / limit.period
        self._lock = threading.Lock()
        self._buckets: OrderedDict[int, tuple[float, float]] = OrderedDict()

    def decide(self, check: Check) -> dict[str, Any]:
        cost = check.get("cost")
        cost = 1 if cost is None else cost
        needed = max(cost, 1)
        allowed, tokens = self._take(_subject_of(check), needed, 0 if check.get("dry_run") else cost)
        decision = {"allowed": allowed, "rule": "local", "limit": self._limit, "remaining": int(tokens)}
        decision["reset_ms"] = self._ms_to_fill(self._limit - tokens)
        if not allowed:
            decision.update(reason="rate_limited", retry_after_ms=self._ms_to_fill(needed - tokens))
        return decision

    def _take(self, subject: int, needed: int, charge: int) -> tuple[bool, float]:
        with self._lock:
            now = time.monotonic()
            tokens, then = self._buckets.pop(subject, (self._limit, now))
            tokens = min(self._limit, tokens + (now - then) * self._rate)
            if allowed := tokens >= needed:
                tokens -= charge
            self._buckets[subject] = (tokens, now)
            if len(self._buckets) > _MAX_SUBJECTS:
                self._buckets.popitem(last=False)
            return allowed, tokens

    def _ms_to_fill(self, tokens: float) -> int:
        return math.ceil(tokens / self._rate * 1000)


def _subject_of(check: Check) -> int:
    """A hash, since a user may be 8 KiB long."""
    if (user := check.get("user")) not in (None, ""):
        return hash(f"user {user}")
    return hash(f"ip {_client_of(str(check.get('ip') or ''))}")


def _client_of(text: str) -> str:
    """A port makes no new client, and neither does another address of the same IPv6 network."""
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ipaddress.IPv6Address(text)
    except ValueError:
        return text
    return str(address.ipv4_mapped or address.packed[:8].hex())
