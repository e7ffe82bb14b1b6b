"""What can go wrong with a call, and which of it is an outage."""

from typing import Any

PROBLEM_PREFIX = "urn:headgate:problem:"


class HeadgateError(Exception):
    """A call that failed. `status` is Headgate's HTTP status, or 0 if it gave none."""

    status = 0

    @property
    def is_outage(self) -> bool:
        """Whether Headgate is at fault, and not the call. Only then may a check fail open."""
        return False


class Unreachable(HeadgateError):
    """A call that did not get through to Headgate and back in time."""

    @property
    def is_outage(self) -> bool:
        return True


class Problem(HeadgateError):
    """A call that Headgate refused, or that the client knew it would refuse."""

    def __init__(self, status: int, kind: str, detail: str, pointer: str = "") -> None:
        super().__init__(status, kind, detail, pointer)
        self.status = status
        self.kind = kind
        self.detail = detail
        self.pointer = pointer

    def __str__(self) -> str:
        return f"{self.detail} ({self.status})"

    @property
    def is_outage(self) -> bool:
        return self.status >= 500 or self.status == 429


def invalid(detail: str) -> Problem:
    return Problem(400, "invalid", detail)


def read_problem(body: Any, status: int) -> Problem | None:
    """Gives None for JSON that is not one of Headgate's problems."""
    if not isinstance(body, dict) or not str(body.get("type")).startswith(PROBLEM_PREFIX):
        return None
    kind = body["type"].removeprefix(PROBLEM_PREFIX)
    return Problem(body.get("status", status), kind, body.get("detail", ""), body.get("pointer", ""))
