"""Middleware for any WSGI app. `headgate.flask` and `headgate.django` also know the routes."""

from collections.abc import Iterable, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any, Unpack
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ._body import Body
from ._client import Headgate
from ._gate import Arrival, Options, SyncGate, is_preflight, read_bearer
from ._refusal import Refusal
from ._routes import escaped

__all__ = ["HeadgateMiddleware", "bearer_token", "header"]

_HOLD = "headgate.hold"


def header(environ: WSGIEnvironment, name: str) -> str | None:
    """A request's header."""
    return environ.get("HTTP_" + name.upper().replace("-", "_"))


def bearer_token(environ: WSGIEnvironment) -> str | None:
    """For `key=`, in an API that is sold."""
    return read_bearer(header(environ, "authorization"))


class HeadgateMiddleware:
    """Limits each request. The endpoint is the path, and the address is `REMOTE_ADDR`.

    The decision is `environ["headgate.decision"]`. `refuse` gives a WSGI app.
    """

    def __init__(self, app: WSGIApplication, client: Headgate | None = None, **options: Unpack[Options]) -> None:
        self.app = app
        self._gate = SyncGate(client, options)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        method = environ["REQUEST_METHOD"]
        if is_preflight(method, partial(header, environ)):
            return self.app(environ, start_response)
        path = escaped(environ.get("PATH_INFO", "").encode("latin-1"))
        outcome = self._gate.admit(environ, Arrival(method, path, environ.get("REMOTE_ADDR")))
        if isinstance(outcome, Refusal):
            return self._refuse(outcome, environ, start_response)
        environ.update({_HOLD: outcome, "headgate.decision": outcome.decision})
        return _serve(self.app, environ, start_response)

    def _refuse(self, refusal: Refusal, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            return start_response(status, _with_headers(headers, refusal.headers), *rest)

        if self._gate.refuse:
            response: Any = self._gate.refuse(environ, refusal)
            body: Iterable[bytes] = response(environ, start)
            return body
        headers, problem = refusal.problem()
        start_response(f"{refusal.status} {HTTPStatus(refusal.status).phrase}", list(headers.items()))
        return [problem]


def _with_headers(own: list[tuple[str, str]], added: Mapping[str, str]) -> list[tuple[str, str]]:
    taken = {name.lower() for name, _ in own}
    return own + [pair for pair in added.items() if pair[0].lower() not in taken]


def _serve(app: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Runs the app, and settles the ticket in the environ. Flask puts it there only once it has routed."""

    def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        if (hold := environ.get(_HOLD)) is not None:
            hold.answered(failed=status.startswith("5"))
            headers = _with_headers(headers, hold.decision.headers)
        return start_response(status, headers, exc_info)

    try:
        body = app(environ, start)
    except BaseException as error:
        if _HOLD in environ:
            environ[_HOLD]._end(error)
        raise
    hold = environ.get(_HOLD)
    if hold is None or not hold.decision.ticket:
        return body
    return Body(body, hold, environ["REQUEST_METHOD"] == "HEAD")
