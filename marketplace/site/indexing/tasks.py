"""Indexing in the background. No queue holds state: the database tells what is due."""

from django.utils import timezone

from marketplace.site.common.tasks import app
from marketplace.site.indexing.models import Repository


@app.task
def sweep() -> None:
    """Free the claims of workers that died."""
    Repository.objects.filter(claimed_until__lt=timezone.now()).update(claimed_until=None)
