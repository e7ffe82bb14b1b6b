"""The response to a request that may not go ahead."""

import json
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from ._decision import Decision
from ._errors import HeadgateError, Problem

_BY_REASON: dict[str | None, tuple[int, str]] = {
    "rate_limited": (429, "too many requests"),
    "cost_exceeds_limit": (429, "the request costs more than its limit allows"),
    "denied": (403, "access is denied"),
    "disabled": (403, "access is disabled"),
    "banned": (429, "too many requests; access is blocked for a while"),
    "circuit_open": (429, "the service is failing, and is given time to recover"),
    "queued": (429, "you are in the queue; ask again to keep your place"),
    "queue_full": (429, "the queue is full"),
    "handoff_failed": (503, "the request could not be accepted; try again"),
}


@dataclass(frozen=True)
class Refusal:
    """Why a middleware refuses a request. `message` is fit for the end user."""

    status: int
    message: str
    #: None if the check itself failed.
    decision: Decision | None = None

    @property
    def headers(self) -> dict[str, str]:
        """Retry-After and the rate-limit headers."""
        return {} if self.decision is None else dict(self.decision.headers)

    def problem(self) -> tuple[dict[str, str], bytes]:
        """The headers and body of the default response, an RFC 9457 problem."""
        fields: dict[str, Any] = {"title": HTTPStatus(self.status).phrase, "status": self.status}
        fields["detail"] = self.message
        if self.decision is not None:
            fields.update((k, v) for k, v in self.decision.json.items() if k in ("position", "estimated_wait_ms"))
        body = json.dumps(fields).encode()
        return {**self.headers, "Content-Type": "application/problem+json", "Content-Length": str(len(body))}, body


def refuse_decision(decision: Decision) -> Refusal:
    status, message = _BY_REASON.get(decision.reason, (503, "the rate limiter is unavailable"))
    return Refusal(status, decision.message or message, decision)


def refuse_error(error: HeadgateError, callers_key: bool) -> Refusal:
    """If the key is the caller's, a wrong one is their mistake."""
    if isinstance(error, Problem) and error.status in (400, 409, 413):
        return Refusal(409 if error.status == 409 else 400, error.detail)
    if error.status == 401 and callers_key:
        return Refusal(401, "the API key is missing or not valid")
    return Refusal(500, "the rate limiter is not set up correctly")
