"""A real server, and keys on it."""

import os
import socket
import subprocess
import uuid

import httpx
import pytest
from support import PATIENT, eventually, free_port, is_listening, running

from headgate import AsyncHeadgate, Headgate


class Team:
    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=PATIENT, trust_env=False)
        account = {"email": "tests@example.com", "password": "a long password", "tenant": "Tests"}
        self.http.headers["Authorization"] = "Bearer " + self.http.post("/v1/signup", json=account).json()["token"]

    def key(self, *rules):
        plan = f"p{uuid.uuid4().hex}"
        saved = self.http.put(f"/v1/plans/{plan}", json={"rules": rules})
        assert saved.is_success, saved.text
        return self.http.post("/v1/keys", json={"name": plan, "plan": plan}).json()["secret"]

    def client(self, *rules, **options):
        return Headgate(self.url, self.key(*rules), timeout=PATIENT, **options)

    def async_client(self, *rules, **options):
        return AsyncHeadgate(self.url, self.key(*rules), timeout=PATIENT, **options)


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    assert os.environ.get("HEADGATE_BINARY"), "HEADGATE_BINARY must be the path of a built server: run `make test`"
    port = free_port()
    settings = {"HEADGATE_LISTEN": f"127.0.0.1:{port}", "HEADGATE_DATA_DIR": str(tmp_path_factory.mktemp("data"))}
    # The timeout also bounds the look-up of a key, which a busy machine can be late with.
    settings["HEADGATE_REDIS_TIMEOUT"] = "10s"
    with running([os.environ["HEADGATE_BINARY"]], env=settings, stderr=subprocess.DEVNULL):
        eventually(lambda: is_listening(port))
        yield Team(f"http://127.0.0.1:{port}")


@pytest.fixture
def listener():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.fixture
def silent_url(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"
