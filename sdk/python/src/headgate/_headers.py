"""The rate-limit headers of a decision."""

import math
import time
from collections.abc import Mapping
from typing import Any

_NAMES = (
    "Retry-After",
    "RateLimit",
    "RateLimit-Policy",
    "X-RateLimit-Limit",
    "X-RateLimit-Remaining",
    "X-RateLimit-Reset",
)


def pick_headers(response: Mapping[str, str]) -> dict[str, str]:
    return {name: response[name] for name in _NAMES if name in response}


def make_headers(decision: Mapping[str, Any], policy: str | None = None) -> dict[str, str]:
    """Writes them as the server does, for a decision that came without: from a batch, or from memory."""
    headers = {}
    retry = math.ceil(decision.get("retry_after_ms", 0) / 1000)
    if retry or decision.get("reason") in ("store_unavailable", "handoff_failed"):
        headers["Retry-After"] = str(retry or 1)
    if decision.get("limit") is None:
        return headers
    rule, left, reset = decision.get("rule"), decision.get("remaining", 0), decision.get("reset_ms", 0) / 1000
    window = retry or math.ceil(reset)
    headers["RateLimit"] = f'"{rule}";a={left};w={window};r={left};t={window}'
    if policy:
        headers["RateLimit-Policy"] = policy
    headers["X-RateLimit-Limit"] = str(max(decision["limit"], left))
    headers["X-RateLimit-Remaining"] = str(left)
    headers["X-RateLimit-Reset"] = str(math.ceil(time.time() + reset))
    return headers
