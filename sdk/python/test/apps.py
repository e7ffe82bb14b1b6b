"""The same small app in each framework, on a real server. Each imports its framework late, to start quickly."""

import asyncio
import logging
import socket
import threading
import time

HANG_BYTES, HANG_PAUSE = 100, 0.05


def drip():
    for _ in range(HANG_BYTES):
        yield b"."
        time.sleep(HANG_PAUSE)


async def drip_async():
    for _ in range(HANG_BYTES):
        yield b"."
        await asyncio.sleep(HANG_PAUSE)


def throw(*_):
    raise RuntimeError("the handler's own error")


def fastapi_app(client, own_keys=False, **options):
    from fastapi import FastAPI
    from fastapi.responses import Response, StreamingResponse

    from headgate.asgi import HeadgateMiddleware, bearer_token, header

    app = FastAPI()
    options = {"user": lambda scope: header(scope, "X-User"), **options, **({"key": bearer_token} if own_keys else {})}
    app.add_middleware(HeadgateMiddleware, client=client, **options)
    app.get("/items/{id:int}")(lambda id: {"id": id})
    app.get("/fail")(lambda: Response(status_code=500))
    app.get("/throw")(lambda: throw())
    app.get("/hang")(lambda: StreamingResponse(drip_async()))
    app.options("/{rest:path}")(lambda: Response(status_code=204))
    return app


def flask_app(client, own_keys=False, **options):
    from flask import Flask, request

    from headgate.flask import bearer_token, limit_app

    app = Flask(__name__)
    options = {"user": lambda r: r.headers.get("X-User"), **options, **({"key": bearer_token} if own_keys else {})}
    limit_app(app, client, **options)
    app.before_request(lambda: ("", 204) if request.method == "OPTIONS" else None)
    app.add_url_rule("/items/<int:id>", "item", lambda id: {"id": id})
    app.add_url_rule("/fail", "fail", lambda: ("", 500))
    app.add_url_rule("/throw", "throw", throw)
    app.add_url_rule("/hang", "hang", lambda: app.response_class(drip()))
    return app


def django_app(client, own_keys=False, **options):
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, StreamingHttpResponse
    from django.urls import path

    from headgate.django import bearer_token

    class Urls:
        urlpatterns = [
            path("items/<int:id>", lambda r, id: HttpResponse(status=204 if r.method == "OPTIONS" else 200)),
            path("fail", lambda r: HttpResponse(status=500)),
            path("throw", throw),
            path("hang", lambda r: StreamingHttpResponse(drip())),
        ]

    if not settings.configured:
        middleware = ["headgate.django.HeadgateMiddleware"]
        settings.configure(ROOT_URLCONF=Urls, MIDDLEWARE=middleware, ALLOWED_HOSTS=["*"], SECRET_KEY="test")
    options = {"user": lambda r: r.headers.get("X-User"), **options, **({"key": bearer_token} if own_keys else {})}
    settings.HEADGATE = {"client": client, **options}
    return get_wsgi_application()


def serve_wsgi(app):
    """Gives the URL, and a function that stops the server."""
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}", server.shutdown


def serve_asgi(app):
    """Gives the URL, and the task that serves it on the running loop."""
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off", proxy_headers=False))
    server.install_signal_handlers = lambda: None
    return f"http://127.0.0.1:{listener.getsockname()[1]}", asyncio.create_task(server.serve([listener]))
