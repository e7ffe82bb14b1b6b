"""Each route's request, and the reading of its reply. The sync and async clients only carry them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast
from urllib.parse import urlencode

from ._check import MAX_BATCH_SIZE, Amounts, Check, Subject, encode, encode_check, known_fields
from ._decision import Decision, RecordRefused, is_decision, read_decision
from ._errors import HeadgateError, Problem, Unreachable, invalid, read_problem
from ._headers import make_headers, pick_headers
from ._quota import Quota

T = TypeVar("T")
Answer = Decision | HeadgateError

_MAX_QUERY_SIZE = 60 << 10


class Reply:
    """A response, read to its end."""

    def __init__(self, status: int, headers: Mapping[str, str], content: bytes) -> None:
        self.status = status
        self.headers = headers
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        self.body: dict[str, Any] = body if isinstance(body, dict) else {}

    def decision(self) -> Decision:
        if not is_decision(self.body):
            raise self.failure()
        return read_decision(self.body, pick_headers(self.headers))

    def having(self, name: str) -> dict[str, Any]:
        """Some other server's 200 lacks the field, and must not pass for an answer."""
        if self.status != 200 or name not in self.body:
            raise self.failure()
        return self.body

    def failure(self) -> HeadgateError:
        """Explains a reply that is not the answer asked for."""
        if problem := read_problem(self.body, self.status):
            return problem
        if self.status >= 500:  # a proxy in front of Headgate answers so when it is down
            return Unreachable(f"no answer from Headgate: status {self.status}")
        return HeadgateError(f"the reply, with status {self.status}, is not Headgate's; check the URL")


@dataclass(frozen=True)
class Call(Generic[T]):
    """A POST, or without a body a GET."""

    path: str
    body: bytes | None
    read: Callable[[Reply], T]


def check(body: bytes) -> Call[Decision]:
    return Call("/v1/check", body, Reply.decision)


def batch(bodies: Sequence[bytes]) -> Call[list[Answer]]:
    def read(reply: Reply) -> list[Answer]:
        entries = reply.having("decisions")["decisions"]
        if not isinstance(entries, list) or len(entries) != len(bodies):
            raise reply.failure()
        return [_read_entry(entry, reply) for entry in entries]

    return Call("/v1/check/batch", _list_of(b"checks", bodies), read)


def _read_entry(entry: Any, reply: Reply) -> Answer:
    if is_decision(entry):
        return read_decision(entry, make_headers(entry))
    if isinstance(entry, dict) and (problem := read_problem(entry.get("error"), 400)):
        return problem
    raise reply.failure()


def _list_of(name: bytes, entries: Sequence[bytes]) -> bytes:
    body = b'{"%s":[%s]}' % (name, b",".join(entries))
    if len(body) > MAX_BATCH_SIZE:
        raise Problem(413, "too-large", "a batch must be at most 1 MiB")
    return body


def settle(ticket: str, used: Amounts, failed: bool, abandoned: bool, latency: float | None) -> Call[bool]:
    # A server without breakers refuses these fields, even if they are false.
    report: dict[str, Any] = {"failed": failed, "abandoned": abandoned, "latency_ms": latency and latency * 1000}
    body: dict[str, Any] = {"ticket": ticket, **known_fields(used, Amounts), **{k: v for k, v in report.items() if v}}
    return Call("/v1/settle", encode(body), lambda reply: bool(reply.having("settled")["settled"]))


def renew(ticket: str | None, total: Amounts) -> Call[Decision]:
    def read(reply: Reply) -> Decision:
        if is_decision(reply.body):
            return reply.decision()
        return read_decision({**reply.having("slot_ttl_ms"), "allowed": True, "ticket": ticket}, {})

    body = encode({"ticket": ticket, **known_fields(total, Amounts)})
    if not ticket:
        raise Unreachable("there is no ticket to renew")
    return Call("/v1/renew", body, read)


def record(usage: Check) -> Call[Quota]:
    def read(reply: Reply) -> Quota:
        if is_decision(reply.body):
            raise RecordRefused(reply.decision(), reply.status)
        return _read_quota(reply)

    return Call("/v1/record", encode_check(usage), read)


def leave(visitor: Check) -> Call[bool]:
    return Call("/v1/leave", encode_check(visitor), lambda reply: bool(reply.having("left")["left"]))


def quota(subject: Subject) -> Call[Quota]:
    fields = known_fields(subject, Subject)
    for name, value in fields.pop("attrs", {}).items():
        fields[f"attr.{name}"] = json.dumps(value) if isinstance(value, bool) else value
    try:
        query = urlencode(fields)
    except UnicodeError:
        raise invalid("text must be valid Unicode") from None
    if len(query) > _MAX_QUERY_SIZE:
        raise Problem(413, "too-large", "a subject must be at most 60 KiB")
    return Call(f"/v1/quota?{query}", None, _read_quota)


def _read_quota(reply: Reply) -> Quota:
    return cast(Quota, reply.having("plan"))


def rejections(entries: Sequence[bytes]) -> Call[None]:
    def read(reply: Reply) -> None:
        if reply.status != 204:
            raise reply.failure()

    return Call("/v1/rejections", _list_of(b"rejections", entries), read)


def fitting(bodies: Sequence[bytes]) -> int:
    """How many of these, from the first, have room in one call."""
    room = MAX_BATCH_SIZE - 64
    for count, body in enumerate(bodies):
        if (room := room - len(body) - 1) < 0:
            return count
    return len(bodies)
