from marketplace.site.catalog.dependencies import redraw_outdated
from marketplace.site.common.tasks import app

REDRAW_BATCH = 20
# Whoever changes a deck waits for this many dependants to be redrawn. The worker does the rest.
REDRAWN_AT_ONCE = 8


@app.task
def redraw_dependants() -> None:
    """Works in batches, so that the artwork of new versions does not wait behind it."""
    if redraw_outdated(REDRAW_BATCH):
        redraw_dependants.apply_async(expires=60)


def begin_redrawing() -> None:
    if redraw_outdated(REDRAWN_AT_ONCE):
        redraw_dependants.delay()
