"""Routes' patterns, spelt as /items/{id} in every framework, so that one plan fits them all."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

_PARAMETER = re.compile(r"<(?:[^<>]*:)?(\w+)>")
_ATOM = r"\\.|\[[^\]]*\]|[^()\\\[]"
_NAMED_GROUP = re.compile(rf"\(\?P<(\w+)>(?:{_ATOM}|\((?:{_ATOM})*\))*\)")
_REGEX_SYNTAX = re.compile(r"\\(\W)|[$^?]|\\Z")


def escaped(path: str | bytes) -> str:
    raw = path.encode(errors="replace") if isinstance(path, str) else path
    return quote(raw or b"/", safe="/:@!$&'()*+,;=")


@functools.lru_cache(maxsize=4096)
def with_braces(route: str) -> str:
    """Respells Flask's and Django's <int:id>."""
    return _PARAMETER.sub(r"{\1}", route)


@functools.lru_cache(maxsize=4096)
def django_pattern(route: str) -> str:
    """A route may be made of both path() and re_path()."""
    plain = with_braces(_NAMED_GROUP.sub(r"<\1>", route))
    return "/" + _REGEX_SYNTAX.sub(lambda match: match[1] or "", plain)


def starlette_pattern(routes: Iterable[Any], scope: Mapping[str, Any]) -> str | None:
    """Middleware runs before the router, so this asks each route as the router will."""
    partial = None
    for route in routes:
        match, child = route.matches(scope)
        if match.name == "FULL":
            return _pattern_of(route, {**scope, **child})
        if match.name == "PARTIAL":  # the path fits, and the method does not
            partial = partial or getattr(route, "path_format", None)
    return partial


def _pattern_of(route: Any, scope: Mapping[str, Any]) -> str | None:
    if not hasattr(route, "routes"):
        return getattr(route, "path_format", None)
    prefix: str = getattr(route, "path_format", "").removesuffix("/{path}")
    inner = starlette_pattern(route.routes, scope)
    return prefix + inner if inner else None
