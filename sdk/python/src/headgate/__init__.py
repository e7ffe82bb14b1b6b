"""The client of Headgate, a rate-limit and quota service.

A check ends in one of three ways:

- Headgate decides. A rejection is a `Decision` too, not an exception.
- Headgate is unreachable, slow or overloaded. The client decides, as `on_failure` says, and puts
  the cause in `Decision.failure`.
- The call is at fault: a wrong key, bad input, or a URL that is not Headgate's. That always raises.

Middleware is in `headgate.asgi`, `headgate.wsgi`, `headgate.flask` and `headgate.django`.
"""

from ._async_client import AsyncHeadgate
from ._check import Amounts, Check
from ._client import Headgate
from ._decision import Decision, RecordRefused, Rejected, RuleDecision
from ._decorator import limit
from ._errors import HeadgateError, Problem, Unreachable
from ._hold import AsyncReservation, Reservation
from ._local import LocalLimit
from ._quota import Quota, RuleQuota
from ._refusal import Refusal

__all__ = [
    "Amounts",
    "AsyncHeadgate",
    "AsyncReservation",
    "Check",
    "Decision",
    "Headgate",
    "HeadgateError",
    "LocalLimit",
    "Problem",
    "Quota",
    "RecordRefused",
    "Refusal",
    "Rejected",
    "Reservation",
    "RuleDecision",
    "RuleQuota",
    "Unreachable",
    "limit",
]
