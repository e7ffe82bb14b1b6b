"""Middleware for Flask."""

from functools import partial
from typing import Unpack

from flask import Flask, Request, Response, g, make_response, request

from ._client import Headgate
from ._gate import Arrival, Options, SyncGate, is_preflight, read_bearer
from ._refusal import Refusal
from ._routes import escaped, with_braces
from .wsgi import _HOLD, _serve

__all__ = ["bearer_token", "limit_app"]


def bearer_token(request: Request) -> str | None:
    """For `key=`, in an API that is sold."""
    return read_bearer(request.headers.get("Authorization"))


def limit_app(app: Flask, client: Headgate | None = None, **options: Unpack[Options]) -> None:
    """Limits each request. Call it after adding the `before_request` that signs the user in.

    The address is `request.remote_addr`, which `ProxyFix` sets. The decision is `g.headgate`.
    """
    app.before_request(partial(_admit, SyncGate(client, options)))
    # Flask's own hooks end before a streamed response does.
    setattr(app, "wsgi_app", partial(_serve, app.wsgi_app))


def _admit(gate: SyncGate) -> Response | None:
    if is_preflight(request.method, request.headers.get):
        return None
    endpoint = with_braces(request.url_rule.rule) if request.url_rule else escaped(request.path)
    outcome = gate.admit(request, Arrival(request.method, endpoint, request.remote_addr))
    if isinstance(outcome, Refusal):
        return _refuse(gate, outcome)
    request.environ[_HOLD], g.headgate = outcome, outcome.decision
    return None


def _refuse(gate: SyncGate, refusal: Refusal) -> Response:
    if not gate.refuse:
        headers, body = refusal.problem()
        return Response(body, refusal.status, headers)
    response = make_response(gate.refuse(request, refusal))
    for name, value in refusal.headers.items():
        response.headers.setdefault(name, value)
    return response
