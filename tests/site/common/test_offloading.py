"""Pages that format large text share one child process, and few may wait for it."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from marketplace.site.common.offloading import SMALL_BYTES, offloaded
from marketplace.site.common.turns import Busy

FILES = "/w/acme/demo/1.0.0/files/.sandcastle"


def test_past_the_queue_a_large_page_gets_429_and_a_small_one_is_served(publish, client, tmp_path):
    publish(files={".sandcastle/big.txt": "a" * (SMALL_BYTES + 1)})
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)

    with ThreadPoolExecutor(5) as threads:
        calls = [threads.submit(offloaded, SMALL_BYTES + 1, Path.read_text, pipe) for _ in range(5)]
        with pipe.open("w"):  # the first call lasts until this closes
            pipe.unlink()
            pipe.touch()  # for the three that wait
            assert isinstance(next(as_completed(calls)).exception(), Busy)
            refused, small = client.get(f"{FILES}/big.txt"), client.get(f"{FILES}/main.ts")

    assert (refused.status_code, refused["Retry-After"]) == (429, "5")
    assert small.status_code == 200
    assert sum(call.exception() is None for call in calls) == 4
    assert client.get(f"{FILES}/big.txt").status_code == 200
