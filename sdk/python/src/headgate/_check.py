"""A check, and how it is written for the server."""

import json
import math
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypedDict

from ._errors import Problem, invalid

# The server hangs up on a request that is far too large, which would look like an outage and fail open.
MAX_BODY_SIZE = 16 << 10
MAX_BATCH_SIZE = 1 << 20
MAX_BATCH_LENGTH = 1000


class Amounts(TypedDict, total=False):
    """What a request uses: its `cost`, 1 by default, and `units` for the rules that have one."""

    cost: int | None
    units: Mapping[str, int] | None


class Subject(TypedDict, total=False):
    """Whose request it is, and for what."""

    user: str | int | None
    ip: str | None
    method: str | None
    endpoint: str | None
    attrs: Mapping[str, str | int | float | bool] | None


class Check(Subject, Amounts, total=False):
    """One request to your service. Every field is optional, and `max_wait` is in seconds."""

    max_wait: float | timedelta | None
    dry_run: bool
    reserve: bool
    idempotency_key: str | None


def known_fields(fields: Mapping[str, Any], shape: type) -> dict[str, Any]:
    """Refuses a misspelt field here, so that an outage cannot hide it."""
    for name in fields:
        if name not in shape.__annotations__:
            raise invalid(f"unknown field {name!r}")
    return {name: value for name, value in fields.items() if value is not None}


def max_wait_of(check: Check) -> float | None:
    wait = check.get("max_wait")
    if isinstance(wait, timedelta):
        wait = wait.total_seconds()
    if wait is not None and not (isinstance(wait, (int, float)) and 0 <= wait < math.inf):
        raise invalid("max_wait must be a timedelta or a number of seconds, and not negative")
    return wait


def encode_check(check: Check) -> bytes:
    fields = known_fields(check, Check)
    if (wait := max_wait_of(check)) is not None:
        fields["max_wait"] = f"{round(wait * 1000)}ms"
    for name, amount in [("cost", fields.get("cost", 0)), *_units(fields).items()]:
        if not isinstance(amount, (int, float)) or amount < 0:
            raise invalid(f"{name} must be a number, and not negative")
    return encode(fields)


def _units(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    units = fields.get("units", {})
    if not isinstance(units, Mapping):
        raise invalid("units must be a mapping")
    return units


def encode(fields: Mapping[str, Any]) -> bytes:
    """Sorts the names, so that equal checks are equal bytes."""
    try:
        body = _ENCODER.encode(fields).encode()
    except UnicodeError:
        raise invalid("text must be valid Unicode") from None
    except (TypeError, ValueError) as error:
        raise invalid(str(error)) from None
    if len(body) > MAX_BODY_SIZE:
        raise Problem(413, "too-large", "a call must be at most 16 KiB")
    return body


def _as_dict(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"a {type(value).__name__} cannot be sent; convert it to a string or a number")
    return dict(value)


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"), default=_as_dict
)


def reserving(check: Check) -> Check:
    check = check.copy()
    check["reserve"] = True
    return check


def refund_of(check: Check) -> Amounts:
    """What a request used that never ran."""
    if not check.get("reserve"):
        return {}
    return {"cost": 0, "units": dict.fromkeys(check.get("units") or (), 0)}
