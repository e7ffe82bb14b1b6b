import pickle
import threading
import time
import traceback
from contextlib import suppress

import pytest
from support import ONE_PER_USER, ONE_SLOT, PATIENT, TOKENS, used

from headgate import Headgate, LocalLimit, Problem, Rejected, Unreachable, limit


def test_the_environment_gives_the_defaults_and_a_rejection_is_false(team, monkeypatch):
    monkeypatch.setenv("HEADGATE_URL", team.url + "/")
    monkeypatch.setenv("HEADGATE_KEY", team.key(ONE_PER_USER) + "\n")
    with Headgate(timeout=PATIENT) as client:
        assert client.check(user=42)
        assert not client.check(user="42")


@pytest.mark.parametrize("options", [{"url": ""}, {"url": "host:80"}, {"timeout": 0}, {"on_failure": "Deny"}])
def test_bad_settings_are_refused(silent_url, options):
    with pytest.raises(ValueError):
        Headgate(**{"url": silent_url, **options})


@pytest.mark.parametrize(
    "check", [{"usr": "a"}, {"user": "\ud800"}, {"user": object()}, {"cost": -1}, {"cost": "1"}, {"max_wait": "1s"}]
)
def test_an_outage_does_not_hide_bad_input(silent_url, check):
    with pytest.raises(Problem) as raised:
        Headgate(silent_url, "key").check(**check)
    assert pickle.loads(pickle.dumps(raised.value)).status == 400


def test_the_key_is_in_no_error_or_log(silent_url, caplog):
    key = "hgk_" + "secret"
    client = Headgate(silent_url, key, timeout=0.01)
    errors = [client.check().failure, pytest.raises(Problem, client.with_key(key + "\0").check).value]
    assert caplog.text
    assert key not in "".join([caplog.text, repr(client), *("".join(traceback.format_exception(e)) for e in errors)])


def test_a_reply_that_trickles_is_cut_off(listener, silent_url):
    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 200\r\n\r\n")
            for _ in range(200):
                connection.sendall(b" ")
                time.sleep(0.02)

    threading.Thread(target=trickle, daemon=True).start()
    assert isinstance(Headgate(silent_url, "key", timeout=0.1).check().failure, Unreachable)


def test_a_broken_callback_does_not_spoil_the_fallback(silent_url, caplog):
    assert Headgate(silent_url, "key", timeout=0.01, on_error=lambda _: 1 / 0).check().allowed
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("first, second", [("192.0.2.1:5001", "::ffff:192.0.2.1"), ("[2001:db8::1]:5", "2001:db8::2")])
def test_the_local_limit_takes_these_for_one_address(silent_url, first, second):
    client = Headgate(silent_url, "key", timeout=0.01, on_failure=LocalLimit(1, period=3600))
    assert client.check(ip=first, dry_run=True) and client.check(ip=first)
    assert client.check(ip=second).headers["Retry-After"]


def test_a_reservation_grows_and_is_settled(team):
    client = team.client(TOKENS)
    with client.reserve(units={"tokens": 10}) as call:
        assert call.grow(units={"tokens": 60})
        assert not call.grow(units={"tokens": 600})
        call.used(units={"tokens": 55})
    assert used(client.quota()) == 55


def test_wait_keeps_a_place_in_a_room_only_for_max_wait(team):
    client = team.client({"name": "room", "algorithm": "waiting_room", "limit": 1, "ttl": "1m"})
    assert client.wait(user="a")
    assert client.wait(user="b", max_wait=0).position == 1
    assert client.leave(user="a")
    assert client.wait(user="b")


def test_the_decorator_limits_a_method_called_from_its_own_class(team):
    class Reports:
        @limit(team.client(ONE_PER_USER), lambda self, user: {"user": user})
        def export(self, user):
            return user

        def twice(self, user):
            assert self.export(user) == user
            self.export(user=user)

    with pytest.raises(Rejected) as raised:
        Reports().twice("a")
    assert raised.value.decision.reason == "rate_limited"


def test_the_decorator_passes_an_error_through_and_frees_the_slot(team):
    client = team.client(ONE_SLOT)

    @limit(client)
    def work():
        assert used(client.quota()) == 1
        raise Unreachable("the function's own")

    with pytest.raises(Unreachable, match="own"):
        work()
    assert used(client.quota()) == 0
