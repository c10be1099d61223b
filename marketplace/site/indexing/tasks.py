"""Indexing in the background. No queue holds state: the database tells what is due."""

import time

from marketplace.site.common.tasks import app

# A sweep starts nothing new after this long, so that other tasks get their turn.
SWEEP_SECONDS = 10


@app.task
def sweep() -> None:
    from marketplace.site.indexing import checking, schedule  # late: they load the analyser

    schedule.redo_outdated()
    deadline = time.monotonic() + SWEEP_SECONDS
    with checking.new_child() as child:
        for _ in schedule.work(child):
            if time.monotonic() > deadline:
                break
