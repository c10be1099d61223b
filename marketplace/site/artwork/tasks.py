"""No queue holds state: the work to do is whatever the database lacks."""

import logging
import random
import time

from marketplace.site.artwork import backlog
from marketplace.site.artwork.store import artwork_for
from marketplace.site.catalog.models import Version
from marketplace.site.common.outages import outage_of
from marketplace.site.common.tasks import app, queue_depth

CANDIDATES = 2_000
# A sweep ends after this long, so that other tasks get their turn.
SWEEP_SECONDS = 3
SWEEP_QUEUE = "sweeps"  # their own, so that they can be counted and delay no other task
WAITING_SWEEPS = 2

logger = logging.getLogger(__name__)


@app.task
def draw_artwork(version_id: int) -> None:
    # The version may be gone if the database was restored while this waited.
    if version := Version.objects.select_related("package").filter(pk=version_id).first():
        artwork_for(version)


@app.task
def sweep() -> None:
    """Draw what a crash, a lost broker or another process left undrawn."""
    candidates = backlog.unclaimed(CANDIDATES)
    random.shuffle(candidates)  # so that workers seldom reach for the same one
    deadline = time.monotonic() + SWEEP_SECONDS
    for done, version_id in enumerate(filter(backlog.claim, candidates)):
        _draw_claimed(version_id)
        if done == 0 and len(candidates) > 1:
            _call_for_help()
        if time.monotonic() > deadline:
            break


def _draw_claimed(version_id: int) -> None:
    try:
        draw_artwork(version_id)
    except Exception as problem:
        if outage_of(problem):
            raise
        logger.exception("Version %d could not be drawn.", version_id)
        backlog.record_failure(version_id)


def _call_for_help() -> None:
    """An idle worker takes this sweep and calls for the next, until all of them are busy."""
    depth = queue_depth(SWEEP_QUEUE)
    if depth is not None and depth < WAITING_SWEEPS:
        sweep.apply_async(expires=60)
