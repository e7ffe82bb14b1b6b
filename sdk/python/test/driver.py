"""Reads a command of the shared cases from each line of stdin, and answers on stdout. See sdk/README.md."""

import asyncio
import inspect
import json
import logging
import re
import sys
import time

import apps

from headgate import AsyncHeadgate, Decision, Headgate, HeadgateError, LocalLimit

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class WorkError(Exception):
    pass


def fields(check):
    if "max_wait" not in check:
        return check
    parts = re.findall(r"([\d.]+)(ms|s|m|h)", check["max_wait"])
    return {**check, "max_wait": sum(float(number) * SECONDS[unit] for number, unit in parts)}


def plain(result):
    if isinstance(result, Decision):
        return {**result.json, **({"failure": True} if result.failure else {})}
    return result


def answer(result):
    if isinstance(result, HeadgateError):
        return {"error": {"status": result.status, "message": str(result)}}
    return {"result": plain(result)}


async def attempt(work):
    try:
        return answer(await work)
    except HeadgateError as error:
        return answer(error)


class Driver:
    """Has a method for each op."""

    def __init__(self):
        self.client = None
        self.errors = []
        self.servers = []

    async def call(self, method, /, *args, **kwargs):
        method = getattr(self.client, method)
        if inspect.iscoroutinefunction(method):
            return await method(*args, **kwargs)
        return await asyncio.to_thread(method, *args, **kwargs)

    async def open(self, url, key, on_failure="allow", tenant=None, timeout_ms=None, local=None):
        self.errors = []
        if on_failure == "local":
            on_failure = LocalLimit(local["limit"], local["period_ms"] / 1000)
        timeout = {"timeout": timeout_ms / 1000} if timeout_ms else {}
        self.client = self.kind(url, key, tenant=tenant, on_failure=on_failure, on_error=self.errors.append, **timeout)

    async def check(self, check):
        return await self.call("check", **fields(check))

    async def wait(self, check):
        return await self.call("wait", **fields(check))

    async def record(self, check):
        return await self.call("record", **fields(check))

    async def quota(self, check):
        return await self.call("quota", **check)

    async def batch(self, checks):
        return [answer(result) for result in await self.call("batch", map(fields, checks))]

    async def concurrently(self, checks):
        return await asyncio.gather(*(attempt(self.check(check)) for check in checks))

    async def settle(self, ticket, amounts=None, failed=False):
        return await self.call("settle", ticket, failed=failed, **(amounts or {}))

    async def renew(self, ticket, amounts=None):
        return (await self.call("renew", ticket, **(amounts or {}))).allowed

    async def reserve(self, check, sleep_ms=0, throw=False, amounts=None):
        def finish(reservation):
            reservation.used(**(amounts or {}))
            if throw:
                raise WorkError(reservation.decision)

        try:
            return await self.work(fields(check), sleep_ms / 1000, finish)
        except WorkError as error:
            return {**plain(error.args[0]), "thrown": True}

    async def failures(self):
        return len(self.errors)

    async def frameworks(self):
        return list(self.makers)

    async def serve(self, framework, own_keys=False):
        url, server = self.start(self.makers[framework](self.client, own_keys))
        self.servers.append(server)
        return url


class SyncDriver(Driver):
    kind = Headgate
    makers = {"flask": apps.flask_app, "django": apps.django_app}
    start = staticmethod(apps.serve_wsgi)

    async def work(self, check, pause, finish):
        with self.client.reserve(**check) as reservation:
            if reservation.allowed:
                time.sleep(pause)
                finish(reservation)
        return reservation.decision

    async def close(self):
        self.client.close()


class AsyncDriver(Driver):
    kind = AsyncHeadgate
    makers = {"fastapi": apps.fastapi_app}
    start = staticmethod(apps.serve_asgi)

    async def work(self, check, pause, finish):
        async with self.client.reserve(**check) as reservation:
            if reservation.allowed:
                await asyncio.sleep(pause)
                finish(reservation)
        return reservation.decision

    async def close(self):
        await self.client.aclose()


async def main():
    logging.disable(logging.ERROR)  # the apps throw on purpose
    driver = AsyncDriver() if sys.argv[1:] == ["async"] else SyncDriver()
    while line := await asyncio.to_thread(sys.stdin.readline):
        command = {name: value for name, value in json.loads(line).items() if value is not None}
        print(json.dumps(await attempt(getattr(driver, command.pop("op"))(**command))), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
