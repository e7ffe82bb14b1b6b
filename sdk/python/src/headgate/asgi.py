"""Middleware for FastAPI, Starlette and any other ASGI app on asyncio."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from functools import partial
from typing import Any, Unpack

from ._async_client import AsyncHeadgate
from ._gate import Arrival, AsyncGate, Options, is_preflight, read_bearer, resolved
from ._hold import AsyncReservation
from ._refusal import Refusal
from ._routes import escaped, starlette_pattern

__all__ = ["HeadgateMiddleware", "bearer_token", "header"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]


def header(scope: Scope, name: str) -> str | None:
    """A request's first header of that name."""
    wanted = name.lower().encode()
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == wanted), None)


def bearer_token(scope: Scope) -> str | None:
    """For `key=`, in an API that is sold."""
    return read_bearer(header(scope, "authorization"))


class HeadgateMiddleware:
    """Limits each HTTP request: `app.add_middleware(HeadgateMiddleware)`.

    The address is the scope's `client`, which the server sets from the proxies that it trusts. The decision is
    `request.state.headgate`. `refuse` gives an ASGI app, such as a Starlette response.
    """

    def __init__(self, app: App, client: AsyncHeadgate | None = None, **options: Unpack[Options]) -> None:
        self.app = app
        self._gate = AsyncGate(client, options)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, partial(self._send_lifespan, send))
        if scope["type"] != "http" or is_preflight(scope["method"], partial(header, scope)):
            return await self.app(scope, receive, send)
        outcome = await self._gate.admit(scope, self._arrival(scope))
        if isinstance(outcome, Refusal):
            return await self._refuse(outcome, scope, receive, send)
        scope.setdefault("state", {})["headgate"] = outcome.decision
        await _Exchange(outcome, receive, send).serve(self.app, scope)

    async def _send_lifespan(self, send: Send, message: Message) -> None:
        if message["type"].startswith("lifespan.shutdown"):
            await self._gate.client._flush()
        await send(message)

    def _arrival(self, scope: Scope) -> Arrival:
        routes = getattr(scope.get("app", self.app), "routes", ())
        routes = [route for route in routes if hasattr(route, "matches")]
        endpoint = starlette_pattern(routes, scope) or escaped(scope["path"])
        return Arrival(scope["method"], endpoint, (scope.get("client") or [None])[0])

    async def _refuse(self, refusal: Refusal, scope: Scope, receive: Receive, send: Send) -> None:
        if self._gate.refuse:
            response: App = await resolved(self._gate.refuse(scope, refusal))
            return await response(scope, receive, lambda message: send(_with_headers(message, refusal.headers)))
        headers, body = refusal.problem()
        await send(_with_headers({"type": "http.response.start", "status": refusal.status}, headers))
        await send({"type": "http.response.body", "body": body})


def _with_headers(message: Message, headers: Mapping[str, str]) -> Message:
    if message["type"] != "http.response.start":
        return message
    own = list(message.get("headers", ()))
    taken = {name.lower() for name, _ in own}
    added = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    return {**message, "headers": own + [pair for pair in added if pair[0] not in taken]}


class _Exchange:
    """An allowed request. Its ticket is settled when the response ends or the caller hangs up."""

    def __init__(self, hold: AsyncReservation, receive: Receive, send: Send) -> None:
        self._hold = hold
        self._receive = receive
        self._send = send
        self._complete = False
        # With room for one message, an upload is read no faster than the app takes it.
        self._inbox: asyncio.Queue[Message | Exception] = asyncio.Queue(1)
        self._gone = False

    async def serve(self, app: App, scope: Scope) -> None:
        watcher = asyncio.create_task(self._watch()) if self._hold.decision.ticket else None
        try:
            await self._hold._begin()
            if not (self._gone and self._hold.decision.wait):
                await app(scope, self._relay if watcher else self._receive, self._respond)
        except BaseException as error:
            await self._hold._end(error)
            raise
        finally:
            if watcher:
                watcher.cancel()
        await self._hold._end()

    async def _watch(self) -> None:
        """Only `receive` tells of a hang-up, and most apps never call it."""
        try:
            while (message := await self._receive())["type"] != "http.disconnect":
                await self._inbox.put(message)
        except Exception as error:
            return await self._inbox.put(error)
        self._gone = True
        if self._inbox.empty():
            self._inbox.put_nowait(message)
        if not self._complete:
            self._hold.abandon()
            await self._hold._end()

    async def _relay(self) -> Message:
        if self._gone and self._inbox.empty():
            return {"type": "http.disconnect"}
        message = await self._inbox.get()
        if isinstance(message, Exception):
            raise message
        if self._gone and self._inbox.empty():  # wakes any other task of the app that is listening
            self._inbox.put_nowait({"type": "http.disconnect"})
        return message

    async def _respond(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._hold.answered(failed=message["status"] >= 500)
        elif not message.get("more_body"):
            self._complete = True
        await self._send(_with_headers(message, self._hold.decision.headers))
        if self._complete:  # background tasks may keep the app running for long after this
            await self._hold._end()
