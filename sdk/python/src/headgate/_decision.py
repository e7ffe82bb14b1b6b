"""The answer to a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._errors import HeadgateError


@dataclass(frozen=True)
class RuleDecision:
    """How one rule stands after a check. Only a breaker has a `state`."""

    name: str
    allowed: bool
    limit: int
    remaining: int
    reset: float
    shadow: bool
    credits: int
    overage: int
    state: str | None


@dataclass(frozen=True)
class Decision:
    """The answer to a check. It is true if `allowed`. Times are in seconds."""

    allowed: bool
    reason: str | None
    #: Set if Headgate did not decide, and the client did in its place.
    failure: HeadgateError | None
    plan: str | None
    owner: str | None
    #: The rule that `limit`, `remaining` and `reset` describe.
    rule: str | None
    limit: int | None
    remaining: int | None
    reset: float
    retry_after: float
    #: How long an allowed request must wait before it goes ahead.
    wait: float
    #: A visitor's place in a waiting room's queue, where 1 is next.
    position: int | None
    estimated_wait: float
    message: str | None
    rules: tuple[RuleDecision, ...]
    skipped: tuple[str, ...]
    ticket: str | None = field(repr=False)
    slot_ttl: float
    degraded: bool
    replayed: bool
    overage: bool
    meta: Any
    #: Retry-After and the rate-limit headers, to pass on to your caller.
    headers: Mapping[str, str]
    #: The decision as the server wrote it.
    json: Mapping[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.allowed


class Rejected(Exception):
    """Raised in place of a call to a limited function, which has no other way to say so."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return f"the call was rejected: {self.decision.reason}"


class RecordRefused(HeadgateError):
    """Usage that Headgate would not charge, because the key is disabled for example."""

    def __init__(self, decision: Decision, status: int) -> None:
        super().__init__(decision, status)
        self.decision = decision
        self.status = status

    def __str__(self) -> str:
        return f"the usage was not recorded: {self.decision.reason}"


def is_decision(body: Any) -> bool:
    """The status cannot tell a decision from a problem: either may be a 403 or a 503."""
    return isinstance(body, dict) and isinstance(body.get("allowed"), bool)


def read_decision(
    body: Mapping[str, Any], headers: Mapping[str, str], failure: HeadgateError | None = None
) -> Decision:
    return Decision(
        allowed=body["allowed"],
        reason=body.get("reason"),
        failure=failure,
        plan=body.get("plan"),
        owner=body.get("owner"),
        rule=body.get("rule"),
        limit=body.get("limit"),
        remaining=body.get("remaining"),
        reset=body.get("reset_ms", 0) / 1000,
        retry_after=body.get("retry_after_ms", 0) / 1000,
        wait=body.get("wait_ms", 0) / 1000,
        position=body.get("position"),
        estimated_wait=body.get("estimated_wait_ms", 0) / 1000,
        message=body.get("message"),
        rules=tuple(map(_read_rule, body.get("rules") or ())),
        skipped=tuple(body.get("skipped") or ()),
        ticket=body.get("ticket"),
        slot_ttl=body.get("slot_ttl_ms", 0) / 1000,
        degraded=body.get("degraded", False),
        replayed=body.get("replayed", False),
        overage=body.get("overage", False),
        meta=body.get("meta"),
        headers=headers,
        json=body,
    )


def _read_rule(body: Mapping[str, Any]) -> RuleDecision:
    return RuleDecision(
        name=body.get("name", ""),
        allowed=body.get("allowed", False),
        limit=body.get("limit", 0),
        remaining=body.get("remaining", 0),
        reset=body.get("reset_ms", 0) / 1000,
        shadow=body.get("shadow", False),
        credits=body.get("credits", 0),
        overage=body.get("overage", 0),
        state=body.get("state"),
    )
