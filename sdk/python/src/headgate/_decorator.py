"""Limits the calls of a function."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

from ._async_client import AsyncHeadgate
from ._check import Check
from ._client import Headgate
from ._decision import Rejected
from ._gate import resolved

F = TypeVar("F", bound=Callable[..., Any])
Describe = Callable[..., Any]


def limit(
    client: Headgate | AsyncHeadgate, describe: Describe | None = None, /, **fields: Unpack[Check]
) -> Callable[[F], F]:
    """Checks each call of a function, and raises `Rejected` in place of one that is not allowed.

    The check has `fields`, and those that `describe` returns when given the call's arguments. Its endpoint
    is by default the function's name. A call sits out its wait, and holds its slots until it returns.
    An exception is a failure to breakers, and passes through.
    """

    def decorate(function: F) -> F:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs after its call has returned; use reserve() inside it")
        if inspect.iscoroutinefunction(function) != isinstance(client, AsyncHeadgate):
            raise TypeError("an async function needs an AsyncHeadgate, and any other a Headgate")
        fixed = {"endpoint": function.__name__, **cast(dict[str, Any], fields)}
        if isinstance(client, AsyncHeadgate):
            limited = _limit_async(client, function, fixed, describe)
        else:
            limited = _limit_sync(client, function, fixed, describe)
        return cast(F, functools.wraps(function)(limited))

    return decorate


def _limit_sync(client: Headgate, function: Describe, fixed: dict[str, Any], describe: Describe | None) -> Describe:
    def limited(*args: Any, **kwargs: Any) -> Any:
        check = cast(Check, fixed | (describe(*args, **kwargs) if describe else {}))
        with client._holding(check) as hold:
            if not hold.allowed:
                raise Rejected(hold.decision)
            return function(*args, **kwargs)

    return limited


def _limit_async(
    client: AsyncHeadgate, function: Describe, fixed: dict[str, Any], describe: Describe | None
) -> Describe:
    async def limited(*args: Any, **kwargs: Any) -> Any:
        check = cast(Check, fixed | (await resolved(describe(*args, **kwargs)) if describe else {}))
        async with client._holding(check) as hold:
            if not hold.allowed:
                raise Rejected(hold.decision)
            return await function(*args, **kwargs)

    return limited
