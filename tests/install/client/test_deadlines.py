"""A registry that stalls, trickles or drops connections holds no command for long."""

import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from marketplace.core.base.wire import DeviceCodes
from marketplace.install.client import login, registry
from marketplace.install.client.registry import Registry, Unreachable
from tests.services.environment import new_user_environment
from tests.services.sandmarket import SANDMARKET
from tests.services.stand_in import StandInServer

HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n"


@contextmanager
def dripping(start, drip):
    """A server that sends `start`, then `drip` again and again. Yields its URL and connections."""
    done, connections = threading.Event(), []

    def answer(connection):
        with suppress(OSError), connection:
            connection.sendall(start)
            while not done.wait(0.02):
                connection.sendall(drip)

    def accept():
        while not done.is_set():
            with suppress(TimeoutError):
                connections.append(listener.accept()[0])
                threading.Thread(target=answer, args=connections[-1:], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.02)
        (accepting := threading.Thread(target=accept, daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", connections
        finally:
            done.set()
            accepting.join()  # or it could answer for the next server to get this descriptor


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(registry, "ANSWER_SECONDS", 1)


@pytest.mark.parametrize(
    ("start", "drip"),
    [(b"", b""), (b"HTTP/1.1 200 OK\r\nServer: ", b"a"), (HEAD, b"a")],
    ids=["silence", "endless headers", "a trickling body"],
)
def test_a_stalled_registry_is_given_up_on_and_not_asked_again(impatient, start, drip):
    with dripping(start, drip) as (url, connections):
        for path in ("/first", "/second"):
            with pytest.raises(Unreachable, match="did not answer in time"):
                Registry(url).get(path)
        assert len(connections) == 1


def test_a_slow_download_that_keeps_coming_is_waited_for(impatient):
    with dripping(HEAD, b"a" * 10_000) as (url, _):  # two seconds' worth
        assert len(Registry(url).get("/large").body) == 1_000_000


@pytest.mark.parametrize("verb", [["add", "acme/demo"], ["deck", "query", "@acme/demo"]])
def test_ctrl_c_ends_a_command_that_is_waiting(tmp_path, verb):
    with dripping(HEAD, b"a" * 100) as (url, connections):  # enough to keep its deadline away
        command = [SANDMARKET, *verb, "--registry", url]
        environment = new_user_environment(tmp_path)
        # A suite that runs in the background ignores SIGINT, and so would its children.
        as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, preexec_fn=as_in_a_terminal
        ) as process:
            while not connections and process.poll() is None:
                threading.Event().wait(0.02)
            process.send_signal(signal.SIGINT)
            try:
                assert process.wait(30) == 130
            finally:
                process.kill()


def test_a_dropped_connection_does_not_end_a_login():
    granted = {"token": "t", "expiresIn": 1, "refreshToken": "r", "login": "a", "subject": "1"}
    replies = iter([None, granted | {"accountId": 1, "orgs": []}])

    def drop_once():
        if reply := next(replies):
            return reply
        raise ConnectionAbortedError

    with StandInServer() as server:
        server.replies["/api/v1/auth/token"] = drop_once
        codes = DeviceCodes("d", "u", server.url, server.url, expiresIn=60, interval=0)
        assert login.wait_for_token(Registry(server.url), codes) == "t"
