"""The core of each middleware: from a request to a refusal, or to a ticket that is held."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, cast
from urllib.parse import unquote

from ._async_client import AsyncHeadgate
from ._base import BaseClient
from ._check import Check
from ._client import Headgate
from ._errors import HeadgateError, invalid
from ._hold import AsyncReservation, Reservation
from ._refusal import Refusal, refuse_decision, refuse_error


class Options(TypedDict, total=False):
    """Each function is given the framework's request. Under ASGI that is the scope, and they may be async."""

    #: Gives the user, or None. Return only what you have authenticated.
    user: Callable[[Any], Any]
    #: Gives the caller's own API key, in place of the client's. The client must have a `tenant`.
    key: Callable[[Any], Any]
    #: Gives fields that have the last word on the check, such as `cost`, `attrs` or `ip`.
    amend: Callable[[Any], Any]
    #: Is also given the `Refusal`, and gives the framework's response to it.
    refuse: Callable[[Any, Refusal], Any]


@dataclass(frozen=True)
class Arrival:
    """What a framework knows of any request."""

    method: str
    #: The route's pattern, or without a route the escaped path.
    endpoint: str
    address: str | None

    def check(self, user: Any, amendments: Mapping[str, Any] | None) -> Check:
        # A Unix socket has no address, and Starlette's test client has a name.
        ip = "127.0.0.1" if self.address in (None, "", "testclient", "<local>") else self.address
        check = {"method": self.method, "endpoint": self.endpoint, "ip": ip, "user": user, **(amendments or {})}
        # Headgate resolves /search/%2e%2e/health to /health, where an app may serve it from /search/.
        if {".", ".."} & set(unquote(check["endpoint"] or "").split("/")):
            raise invalid('the path must have no "." or ".." segment')
        return cast(Check, check)


def is_preflight(method: str, header: Callable[[str], object]) -> bool:
    """A browser sends it by itself and without credentials, and hides the real answer if it is refused."""
    return method == "OPTIONS" and bool(header("origin") and header("access-control-request-method"))


def read_bearer(authorization: str | None) -> str | None:
    scheme, _, token = (authorization or "").partition(" ")
    return token if scheme.lower() == "bearer" else None


async def resolved(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


class _Gate:
    def __init__(self, client: BaseClient, kind: type[BaseClient], options: Options) -> None:
        if not isinstance(client, kind):
            raise TypeError(f"this middleware needs a client of the class {kind.__name__}")
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unknown options: {sorted(unknown)}")
        if options.get("key") and not client.tenant:
            raise ValueError("with callers' keys the client needs a tenant, or the key of any tenant would pass")
        self.refuse = options.get("refuse")
        self._options: Mapping[str, Any] = options
        self._callers_key = bool(options.get("key"))
        self._fallback = client._fallback

    def _ask(self, option: str, request: Any) -> Any:
        function = self._options.get(option)
        return function(request) if function else None

    def _failed(self, error: HeadgateError) -> Refusal:
        refusal = refuse_error(error, self._callers_key)
        if refusal.status == 500:
            self._fallback.tell(error)
        return refusal


class SyncGate(_Gate):
    def __init__(self, client: Headgate | None, options: Options) -> None:
        self._client = client or Headgate()
        super().__init__(self._client, Headgate, options)

    def admit(self, request: Any, arrival: Arrival) -> Reservation | Refusal:
        """Also sits out the wait."""
        key, user, amendments = [self._ask(option, request) for option in ("key", "user", "amend")]
        client = self._client.with_key(key) if self._callers_key else self._client
        try:
            check = arrival.check(user, amendments)
            decision = client.check(**check)
        except HeadgateError as error:
            return self._failed(error)
        return client._hold(check, decision) if decision.allowed else refuse_decision(decision)


class AsyncGate(_Gate):
    def __init__(self, client: AsyncHeadgate | None, options: Options) -> None:
        self.client = client or AsyncHeadgate()
        super().__init__(self.client, AsyncHeadgate, options)

    async def admit(self, request: Any, arrival: Arrival) -> AsyncReservation | Refusal:
        """Leaves the wait to the middleware, which can see a caller hang up during it."""
        key, user, amendments = [await resolved(self._ask(option, request)) for option in ("key", "user", "amend")]
        client = self.client.with_key(key) if self._callers_key else self.client
        try:
            check = arrival.check(user, amendments)
            decision = await client.check(**check)
        except HeadgateError as error:
            return self._failed(error)
        return AsyncReservation(client, check, decision) if decision.allowed else refuse_decision(decision)
