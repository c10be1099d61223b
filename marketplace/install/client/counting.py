"""Telling a site what was installed from it, for its install counts."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from marketplace.core.base.findings import Failure
from marketplace.install.client.registry import Registry

WAIT_SECONDS = 0.5


def report_installs(handles: Mapping[str, Sequence[str]]) -> None:
    """`handles` are by registry. Whatever the registries do costs half a second at most."""

    def post(registry: str) -> None:
        with suppress(Failure, OSError):
            Registry(registry).request(
                "POST", "/api/v1/installs", json={"handles": handles[registry]}
            )

    threads = [
        threading.Thread(target=post, args=[registry], name="count-install", daemon=True)
        for registry in handles
    ]
    deadline = time.monotonic() + WAIT_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
