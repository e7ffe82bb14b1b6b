"""Counters, in the server's own JSON. Times are RFC 3339."""

from typing import Required, TypedDict


class RuleQuota(TypedDict, total=False):
    """One counter."""

    name: Required[str]
    limit: Required[int]
    used: Required[int]
    remaining: Required[int]
    resets_at: str
    subject: str
    by: list[str]
    unit: str
    shadow: bool
    scope: str
    started_at: str
    banned_until: str
    state: str
    waiting: int
    included: int
    overage: int
    overage_limit: int
    credits: int


class Quota(TypedDict, total=False):
    """How much of its plan a key's owner has used. Only `record` sets `overage` and `replayed`."""

    plan: Required[str]
    owner: Required[str]
    rules: Required[list[RuleQuota]]
    skipped: list[str]
    degraded: bool
    overage: bool
    replayed: bool
