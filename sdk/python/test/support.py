"""Rules and helpers for the tests. What all clients must do is in ../../cases.json, and is not repeated here."""

import asyncio
import functools
import socket
import subprocess
import time
from contextlib import contextmanager

# On a busy machine the default time limit would fail open.
PATIENT = 20

ONE_PER_USER = {"name": "r", "by": ["user"], "limit": 1, "period": "1h"}
ONE_PER_IP = {"name": "r", "by": ["ip"], "limit": 1, "period": "1h"}
ONE_PER_ENDPOINT = {"name": "r", "by": ["endpoint"], "limit": 1, "period": "1h"}
ONE_SLOT = {"name": "slots", "algorithm": "concurrency", "limit": 1, "ttl": "1h"}
TOKENS = {"name": "tokens", "unit": "tokens", "algorithm": "sliding_log", "limit": 100, "period": "1d"}


def eventually(condition):
    deadline = time.monotonic() + PATIENT
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


async def until_used(client, want):
    async with asyncio.timeout(PATIENT):
        while used(await client.quota()) != want:
            await asyncio.sleep(0.01)


def used(quota):
    return quota["rules"][0]["used"]


def on_a_loop(test):
    return functools.wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.kill()
