"""Middleware for Django."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from ._body import Body
from ._gate import Arrival, Options, SyncGate, is_preflight, read_bearer
from ._hold import Reservation
from ._refusal import Refusal
from ._routes import django_pattern, escaped

__all__ = ["HeadgateMiddleware", "bearer_token"]


def bearer_token(request: HttpRequest) -> str | None:
    """For `key`, in an API that is sold."""
    return read_bearer(request.headers.get("Authorization"))


class HeadgateMiddleware:
    """Limits each request. Put it in `MIDDLEWARE` after `AuthenticationMiddleware`.

    The setting `HEADGATE` is a dict that may have `client` and the options. The user is by default the signed-in
    one, and the address is `REMOTE_ADDR`. The decision is `request.headgate`. Under ASGI, Django runs this
    middleware in a thread.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        options: dict[str, Any] = {"user": _signed_in_user, **getattr(settings, "HEADGATE", {})}
        self._gate = SyncGate(options.pop("client", None), cast(Options, options))
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if is_preflight(request.method, request.headers.get):
            return self._get_response(request)
        outcome = self._gate.admit(
            request, Arrival(request.method, _endpoint(request), request.META.get("REMOTE_ADDR"))
        )
        if isinstance(outcome, Refusal):
            return self._refuse(request, outcome)
        request.headgate = outcome.decision
        return _with_headers(self._serve(request, outcome), outcome.decision.headers)

    def _serve(self, request: HttpRequest, hold: Reservation) -> HttpResponse:
        try:
            response = self._get_response(request)
        except BaseException as error:
            hold._end(error)
            raise
        hold.answered(failed=response.status_code >= 500)
        if not (response.streaming and hold.decision.ticket):
            hold._end()
        elif getattr(response, "is_async", False):
            response._resource_closers.append(hold._end)
        else:
            response.streaming_content = Body(response.streaming_content, hold, request.method == "HEAD")
        return response

    def _refuse(self, request: HttpRequest, refusal: Refusal) -> HttpResponse:
        if self._gate.refuse:
            return _with_headers(self._gate.refuse(request, refusal), refusal.headers)
        headers, body = refusal.problem()
        return HttpResponse(body, status=refusal.status, headers=headers)


def _signed_in_user(request: HttpRequest) -> str | None:
    user = getattr(request, "user", None)
    return str(user.pk) if user is not None and user.is_authenticated else None


def _endpoint(request: HttpRequest) -> str:
    try:
        return django_pattern(resolve(request.path_info, getattr(request, "urlconf", None)).route)
    except Resolver404:
        return escaped(request.path_info)


def _with_headers(response: HttpResponse, headers: Mapping[str, str]) -> HttpResponse:
    for name, value in headers.items():
        response.setdefault(name, value)
    return response
