import asyncio
import time

import httpx
import pytest
from support import ONE_PER_USER, ONE_SLOT, PATIENT, TOKENS, on_a_loop, until_used, used

from headgate import AsyncHeadgate, Headgate, Rejected, Unreachable, limit


class Gated(httpx.AsyncHTTPTransport):
    """Holds each reply to a check until it is let through."""

    def __init__(self):
        super().__init__()
        self.answered, self.through = asyncio.Event(), asyncio.Event()

    async def handle_async_request(self, request):
        response = await super().handle_async_request(request)
        if request.url.path == "/v1/check":
            self.answered.set()
            await self.through.wait()
        return response


@on_a_loop
async def test_the_loop_runs_while_a_check_waits(listener, silent_url):
    listener.setblocking(False)
    async with AsyncHeadgate(silent_url, "key", timeout=20) as client:
        check = asyncio.create_task(client.check())
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        assert not check.done()
        connection.close()
        assert (await check).failure


@pytest.mark.parametrize("method", ["check", "quota"])
def test_a_call_times_out_at_whatever_point_the_app_blocks_the_loop(silent_url, method):
    async def block_after(turns):
        async with AsyncHeadgate(silent_url, "key", timeout=0.02) as client:
            call = asyncio.create_task(getattr(client, method)())
            for _ in range(turns):
                await asyncio.sleep(0)
            time.sleep(0.025)
            await asyncio.wait([call], timeout=PATIENT)
            assert isinstance(call.exception() or call.result().failure, Unreachable)

    for turns in range(30):  # enough to connect and send
        asyncio.run(block_after(turns))


@pytest.mark.parametrize("turns", [1, 3])
def test_checks_go_on_after_the_app_cancels_the_clients_tasks(team, turns):
    async def scene():
        async with team.async_client(ONE_PER_USER) as client:
            check = asyncio.create_task(client.check(user="a"))
            for _ in range(turns):
                await asyncio.sleep(0)
            for task in asyncio.all_tasks() - {check, asyncio.current_task()}:
                task.cancel()
            assert (await asyncio.wait_for(check, PATIENT)).failure
            assert (await client.check(user="b")).failure is None

    asyncio.run(scene())


@on_a_loop
async def test_a_cancelled_check_gives_its_slot_back_and_spoils_no_other(team):
    transport = Gated()
    async with team.async_client(ONE_SLOT, transport=transport) as client:
        cancelled = asyncio.create_task(client.check())
        await transport.answered.wait()
        other = asyncio.create_task(client.check(dry_run=True))
        cancelled.cancel()
        transport.through.set()
        assert (await other).failure is None
        await until_used(client, 0)


@on_a_loop
async def test_a_reservation_cancelled_in_its_queue_is_refunded(team):
    pace = {"name": "pace", "algorithm": "leaky_bucket", "limit": 1, "period": "1h", "max_wait": "1h"}
    async with team.async_client(TOKENS, pace) as client:
        await client.check()
        waiting = asyncio.create_task(client.wait(units={"tokens": 30}, reserve=True))
        await until_used(client, 30)
        waiting.cancel()
        await until_used(client, 0)


@on_a_loop
async def test_more_checks_than_fit_in_one_call_are_all_decided(team):
    async with team.async_client(ONE_PER_USER) as client:
        users = [f"{n:08000}" for n in range(140)] + list(range(1100))
        decisions = await asyncio.gather(*(client.check(user=user) for user in users))
    assert all(decision.allowed and not decision.failure for decision in decisions)


@on_a_loop
async def test_a_shared_call_gives_the_headers_of_a_lone_one(team):
    async with team.async_client(ONE_PER_USER) as client:
        lone = dict((await client.check(user="a")).headers)
        shared = dict((await asyncio.gather(client.check(user="b"), client.check(user="c")))[0].headers)
    assert abs(int(lone.pop("X-RateLimit-Reset")) - int(shared.pop("X-RateLimit-Reset"))) < 20
    assert shared == lone


@on_a_loop
async def test_keys_share_neither_calls_nor_rejections(team):
    async with team.async_client(ONE_PER_USER) as client:
        other = client.with_key(team.key(ONE_PER_USER))
        assert all(await asyncio.gather(client.check(user="a"), other.check(user="b")))
        assert not await client.check(user="a")
        assert await other.check(user="a")


@on_a_loop
async def test_the_decorator_awaits_its_description_and_holds_the_slot(team):
    async def describe(user):
        return {"user": user}

    async with team.async_client(ONE_SLOT, ONE_PER_USER) as client:

        @limit(client, describe)
        async def work(user):
            return used(await client.quota())

        assert await work("a") == 1
        with pytest.raises(Rejected):
            await work("a")
        assert await work("b") == 1


def test_the_decorator_refuses_a_client_that_would_block_the_loop(silent_url):
    with pytest.raises(TypeError):
        limit(Headgate(silent_url))(asyncio.sleep)
