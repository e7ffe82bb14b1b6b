"""Carries a call to the server, within the time limit."""

import asyncio
import importlib
import math
import os
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import httpx

from ._calls import Call, Reply
from ._circuit import Circuit
from ._errors import Problem, Unreachable
from ._tasks import Tasks

T = TypeVar("T")

_TOKEN = re.compile(r"[!-~]{1,1024}")
_MAX_REPLY_SIZE = 32 << 20
# With a cap on connections, a busy app would queue for the pool and take that for an outage.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=30)


def require_key(key: str) -> None:
    """httpx will not send a key with a control character. That would fail open, and quote the key."""
    if not _TOKEN.fullmatch(key):
        raise Problem(401, "unauthenticated", "the API key is missing or malformed")


def _base_url(url: str | None) -> httpx.URL:
    text = (os.environ.get("HEADGATE_URL", "") if url is None else url).strip().rstrip("/")
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(text)
        if parsed.scheme in ("http", "https") and parsed.host and not re.search("[?#]", text):
            return parsed
    raise ValueError("give a url, or set HEADGATE_URL, like http://127.0.0.1:8080 and with no query")


class _Transport:
    def __init__(self, url: str | None, tenant: str | None, timeout: float) -> None:
        if not 0 < timeout < math.inf:
            raise ValueError("the timeout must be above zero")
        if tenant is not None and not _TOKEN.fullmatch(tenant):
            raise ValueError("the tenant's id is missing or malformed; it is tenant.id from GET /v1/me")
        self.timeout = timeout
        self._url = _base_url(url)
        self._circuit = Circuit()
        self._headers = {"Content-Type": "application/json"}
        if tenant:
            self._headers["X-Headgate-Tenant"] = tenant

    def _verify(self) -> ssl.SSLContext | bool:
        """Loading certificates is slow, and plain HTTP needs none. The empty context trusts nobody."""
        return self._url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _request(self, key: str, call: Call[Any]) -> httpx.Request:
        require_key(key)
        method = "GET" if call.body is None else "POST"
        headers = {**self._headers, "Authorization": f"Bearer {key}"}
        return httpx.Request(method, f"{self._url}{call.path}", headers=headers, content=call.body)

    def late(self) -> Unreachable:
        return Unreachable(f"no answer from Headgate within {self.timeout * 1000:g} ms")

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        with self._circuit.attempt():
            try:
                yield
            except (TimeoutError, httpx.TimeoutException):
                raise self.late() from None
            except (httpx.RequestError, OSError) as error:
                # httpx's error holds the request, and with it the key.
                raise Unreachable(f"no answer from Headgate: {type(error).__name__}: {error}") from None


class _TimeLeft(dict[str, float]):
    """httpx times connecting, writing and reading apart. This gives each only what the call has left."""

    def __init__(self, timeout: float) -> None:
        super().__init__(dict.fromkeys(("pool", "connect", "write", "read"), timeout))
        self.deadline = time.monotonic() + timeout

    def get(self, phase: str, default: Any = None) -> Any:
        return max(self.deadline - time.monotonic(), 0.001)


class SyncTransport(_Transport):
    def __init__(self, url: str | None, tenant: str | None, timeout: float, http: httpx.BaseTransport | None) -> None:
        super().__init__(url, tenant, timeout)
        self._http = http or httpx.HTTPTransport(verify=self._verify(), limits=_LIMITS)

    def send(self, key: str, call: Call[T]) -> T:
        request = self._request(key, call)
        with self._attempt():
            return call.read(self._exchange(request))

    def _exchange(self, request: httpx.Request) -> Reply:
        left = _TimeLeft(self.timeout)
        request.extensions = {"timeout": left}
        response, content = self._http.handle_request(request), bytearray()
        try:
            for chunk in response.iter_bytes():
                _extend(content, chunk)
                if time.monotonic() > left.deadline:
                    raise TimeoutError
        finally:
            response.close()
        return Reply(response.status_code, response.headers, content)

    def close(self) -> None:
        self._http.close()


class AsyncTransport(_Transport):
    def __init__(
        self, url: str | None, tenant: str | None, timeout: float, http: httpx.AsyncBaseTransport | None
    ) -> None:
        super().__init__(url, tenant, timeout)
        self._http = http or httpx.AsyncHTTPTransport(verify=self._verify(), limits=_LIMITS)
        self._exchanges = Tasks()
        # httpx would import this during the first call, blocking the loop and using up the time limit.
        with suppress(ImportError):
            importlib.import_module("anyio._backends._asyncio")

    async def send(self, key: str, call: Call[T]) -> T:
        request = self._request(key, call)
        with self._attempt():
            return call.read(await self._exchange_in_time(request))

    async def _exchange_in_time(self, request: httpx.Request) -> Reply:
        """Uses a task of its own, since anyio can turn a timeout into a cancellation of the task that connects."""
        exchange = self._exchanges.start(self._exchange(request))
        try:
            await asyncio.wait([exchange], timeout=self.timeout)
            if not exchange.done() or exchange.cancelled():
                raise TimeoutError
            return exchange.result()
        finally:
            exchange.cancel()
            exchange.add_done_callback(_ignore_outcome)

    async def _exchange(self, request: httpx.Request) -> Reply:
        # anyio can swallow a cancellation while it connects, so each phase is bounded as well.
        request.extensions = {"timeout": _TimeLeft(self.timeout)}
        response, content = await self._http.handle_async_request(request), bytearray()
        try:
            async for chunk in response.aiter_bytes():
                _extend(content, chunk)
        finally:
            await response.aclose()
        return Reply(response.status_code, response.headers, content)

    async def close(self) -> None:
        await self._http.aclose()


def _ignore_outcome(exchange: asyncio.Task[Reply]) -> None:
    """Otherwise asyncio would log the failure of an exchange that nobody waits for any more."""
    if not exchange.cancelled():
        exchange.exception()


def _extend(content: bytearray, chunk: bytes) -> None:
    content += chunk
    if len(content) > _MAX_REPLY_SIZE:
        raise Unreachable("the reply is too large to be Headgate's")
