"""Drawing in the background. No queue holds state: the database tells what is left to do."""

import logging
import random
import time

from django.db import transaction

from marketplace.site.artwork import backlog
from marketplace.site.artwork.store import artwork_for, draw, redraw, replace_artwork
from marketplace.site.catalog.decks import derive_from_closure
from marketplace.site.catalog.derived import code_version, derive_again, save_derived
from marketplace.site.catalog.models import Dependency, Package, Version
from marketplace.site.common.outages import outage_of
from marketplace.site.common.revision import Revision
from marketplace.site.common.tasks import app, queue_depth

CANDIDATES = 2_000
# A sweep ends after this long, so that other tasks get their turn.
SWEEP_SECONDS = 3
SWEEP_QUEUE = "sweeps"  # their own, so that they can be counted and delay no other task
WAITING_SWEEPS = 2
REDRAW_BATCH = 20
# Whoever changes a deck waits for this many dependants to be redrawn. The worker does the rest.
REDRAWN_AT_ONCE = 8

logger = logging.getLogger(__name__)


@app.task
def draw_artwork(version_id: int) -> None:
    # The version may be gone if the database was restored while this waited.
    if version := Version.objects.select_related("package").filter(pk=version_id).first():
        artwork_for(version)


@app.task
def sweep() -> None:
    """Draw what a crash or a lost broker left undrawn, and redo what older code made."""
    candidates = backlog.unclaimed(CANDIDATES)
    random.shuffle(candidates)  # so that workers seldom reach for the same one
    deadline = time.monotonic() + SWEEP_SECONDS
    for done, version_id in enumerate(filter(backlog.claim, candidates)):
        _draw_claimed(version_id)
        if done == 0 and len(candidates) > 1:
            _queue_another_sweep()
        if time.monotonic() > deadline:
            break


def _draw_claimed(version_id: int) -> None:
    try:
        version = Version.objects.select_related("package").get(pk=version_id)
        if version.derived_by != code_version():
            derive_again(version)
        redraw(version)
    except Exception as problem:
        if outage_of(problem):
            raise
        logger.exception("Version %d could not be drawn.", version_id)
        backlog.record_failure(version_id)


def _queue_another_sweep() -> None:
    """An idle worker takes this sweep and queues the next, until all of them are busy."""
    depth = queue_depth(SWEEP_QUEUE)
    if depth is not None and depth < WAITING_SWEEPS:
        sweep.apply_async(expires=60)


def queue_dependants(package: Package) -> None:
    """Call in the transaction that changes a package. Its dependants are redrawn afterwards."""
    if package.outdate_dependants():
        transaction.on_commit(_begin_redrawing, robust=True)


def _begin_redrawing() -> None:
    if redraw_outdated(REDRAWN_AT_ONCE):
        redraw_dependants.delay()


@app.task
def redraw_dependants() -> None:
    """Works in batches, so that the artwork of new versions does not wait behind it."""
    if redraw_outdated(REDRAW_BATCH):
        redraw_dependants.apply_async(expires=60)


def redraw_outdated(most: int) -> bool:
    """Redraw some diagrams, the newest first. Returns whether any are left."""
    outdated = Dependency.objects.filter(outdated=True)
    ids = outdated.order_by("-version_id").values_list("version_id", flat=True).distinct()
    for version_id in list(ids[:most]):
        _redraw(Version.objects.select_related("package").get(pk=version_id))
    return outdated.exists()


def _redraw(version: Version) -> None:
    resolved_at = Revision.current().number
    derive_from_closure(version)
    artwork = draw(version)
    with Revision.advancing() as revision:
        save_derived(version, ["graph", "runs_on_host"], resolved_at, revision)
        replace_artwork(artwork)
