import asyncio
import gc
import threading

import apps
import httpx
import pytest
from fastapi import BackgroundTasks, FastAPI, Request, Response
from support import ONE_PER_ENDPOINT, ONE_PER_IP, ONE_PER_USER, ONE_SLOT, eventually, on_a_loop, until_used, used
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.test import Client

from headgate import Headgate, asgi, wsgi
from headgate._routes import django_pattern


def caller_of(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app")


def hello(environ, start_response):
    start_response("200 OK", [])
    return [b"hello"]


def test_flask_takes_the_address_from_proxy_fix_whatever_its_port(team):
    app = apps.flask_app(team.client(ONE_PER_IP))
    app.wsgi_app = ProxyFix(app.wsgi_app)
    addresses = ["192.0.2.1:5001", "198.51.100.1, 192.0.2.1:5002", "192.0.2.2"]
    responses = [Client(app).get("/items/1", headers={"X-Forwarded-For": address}) for address in addresses]
    assert [response.status_code for response in responses] == [200, 429, 200]


def test_plain_wsgi_is_limited_by_path(team):
    caller = Client(wsgi.HeadgateMiddleware(hello, team.client(ONE_PER_ENDPOINT)))
    assert [caller.get(path).status_code for path in ["/a", "/a", "/b", "/c/%2e%2e/d"]] == [200, 429, 200, 400]


@pytest.mark.parametrize("make", [apps.flask_app, apps.django_app, lambda c: wsgi.HeadgateMiddleware(hello, c)])
def test_a_stream_holds_its_slot_until_it_is_closed(team, make):
    client = team.client(ONE_SLOT)
    response = Client(make(client)).get("/hang")
    assert used(client.quota()) == 1
    response.close()
    assert used(client.quota()) == 0


def test_a_response_of_your_own_still_has_the_headers(team):
    app = apps.flask_app(team.client(ONE_PER_USER), user=lambda _: "a", refuse=lambda _, refusal: ("later", 418))
    response = [Client(app).get("/items/1") for _ in range(2)][1]
    assert (response.status_code, response.text) == (418, "later")
    assert response.headers["Retry-After"]


def test_callers_keys_need_a_tenant(silent_url):
    with pytest.raises(ValueError, match="tenant"):
        wsgi.HeadgateMiddleware(hello, Headgate(silent_url), key=wsgi.bearer_token)


def test_asgi_refuses_a_client_that_would_block_the_loop(silent_url):
    with pytest.raises(TypeError):
        asgi.HeadgateMiddleware(FastAPI(), Headgate(silent_url))


@pytest.mark.parametrize(
    "route",
    ["items/<id>/a.txt", "items/<slug:id>/a.txt", r"^items/(?P<id>(?:\d|[()])+)/a\.txt$", r"items/<id>/a\.txt\Z"],
)
def test_django_routes_are_respelt(route):
    assert django_pattern(route) == "/items/{id}/a.txt"


@on_a_loop
async def test_asgi_finds_the_pattern_under_a_mount_and_awaits_its_options(team):
    async def refuse(scope, refusal):
        return Response(status_code=418)

    async with team.async_client(ONE_PER_ENDPOINT) as client:
        app, inner = FastAPI(), FastAPI()
        inner.get("/items/{id}")(lambda id: id)
        app.mount("/shops/{shop}", inner)
        app.add_middleware(asgi.HeadgateMiddleware, client=client, refuse=refuse)
        responses = [await caller_of(app).get(f"/shops/{n}/items/{n}") for n in range(2)]
        assert [response.status_code for response in responses] == [200, 418]
        assert responses[1].headers["Retry-After"]
        assert used(await client.quota(endpoint="/shops/{shop}/items/{id}")) == 1


@on_a_loop
async def test_asgi_passes_an_upload_on_and_frees_the_slot_before_background_tasks(team):
    async def upload():
        for _ in range(50):
            yield b"0123456789"

    async with team.async_client(ONE_SLOT) as client:
        app = FastAPI()
        app.add_middleware(asgi.HeadgateMiddleware, client=client)

        @app.post("/")
        async def count(request: Request, tasks: BackgroundTasks):
            tasks.add_task(until_used, client, 0)
            return len(await request.body())

        assert (await caller_of(app).post("/", content=upload())).json() == 500


@on_a_loop
async def test_asgi_sees_a_hang_up_that_the_app_does_not(team):
    async with team.async_client(ONE_SLOT) as client:
        inbox = asyncio.Queue()
        inbox.put_nowait({"type": "http.request"})
        app = asgi.HeadgateMiddleware(lambda *_: asyncio.Event().wait(), client)
        scope = {"type": "http", "method": "GET", "path": "/", "headers": []}
        request = asyncio.create_task(app(scope, inbox.get, None))
        await until_used(client, 1)
        inbox.put_nowait({"type": "http.disconnect"})
        await until_used(client, 0)
        request.cancel()


def test_a_response_that_is_never_closed_is_not_renewed_for_ever(team):
    app = wsgi.HeadgateMiddleware(hello, team.client(ONE_SLOT))
    before = set(threading.enumerate())
    body = app({"REQUEST_METHOD": "GET"}, lambda *_: None)
    (renewer,) = set(threading.enumerate()) - before
    del body
    gc.collect()
    eventually(lambda: not renewer.is_alive())


@on_a_loop
async def test_asgi_reports_remembered_rejections_at_shutdown(team):
    paths = []

    class Watched(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            paths.append(request.url.path)
            return await super().handle_async_request(request)

    async with team.async_client(ONE_PER_USER, transport=Watched()) as client:
        for _ in range(100):  # until one is refused from memory
            calls = len(paths)
            await client.check(user="a")
            if len(paths) == calls:
                break
        inbox, outbox = asyncio.Queue(), asyncio.Queue()
        inbox.put_nowait({"type": "lifespan.startup"})
        inbox.put_nowait({"type": "lifespan.shutdown"})
        await asgi.HeadgateMiddleware(FastAPI(), client)({"type": "lifespan"}, inbox.get, outbox.put)
        assert paths[-1] == "/v1/rejections"


@on_a_loop
async def test_django_is_limited_under_asgi(team):
    from django.core.asgi import get_asgi_application

    apps.django_app(team.client(ONE_PER_USER))
    caller = caller_of(get_asgi_application())
    assert [(await caller.get("/items/1", headers={"X-User": "a"})).status_code for _ in range(2)] == [200, 429]
