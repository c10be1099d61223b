"""Embedding packages. No queue holds state: the work to do is whatever the database lacks."""

import random
import time

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef

from marketplace.site.catalog.models import Package
from marketplace.site.common.revision import Revision
from marketplace.site.common.tasks import app
from marketplace.site.search import encoder, vectors
from marketplace.site.search.models import Embedding

CANDIDATES = 1_000
# A sweep ends after this long, so that other tasks get their turn.
SWEEP_SECONDS = 3
# Enough to load a model from the disk. A later sweep finds one that had to be downloaded.
LOADING_SECONDS = 2


def queue_embedding(package: Package) -> None:
    if settings.SEARCH_MODEL:
        transaction.on_commit(lambda: embed.delay(package.pk), robust=True)


@app.task
def embed(package_id: int | None = None) -> None:
    """Embed one package, or else sweep for all whose version or model has changed."""
    model = encoder.current(wait=LOADING_SECONDS)
    if not model:
        return
    done = Embedding.objects.filter(
        package=OuterRef("pk"), version=OuterRef("latest"), model=model.name
    )
    listed = Package.objects.listed()
    wanted = listed.filter(pk=package_id) if package_id else listed
    columns = ("pk", "latest", "latest__name", "latest__description", "latest__tags")
    ids = list(
        wanted.filter(~Exists(done)).order_by("-pk").values_list("pk", flat=True)[:CANDIDATES]
    )
    rows = list(listed.filter(pk__in=ids).values_list(*columns))
    random.shuffle(rows)  # so that workers seldom embed the same one

    deadline = time.monotonic() + SWEEP_SECONDS
    embeddings = []
    while rows and time.monotonic() < deadline:
        pk, version_id, *listing = rows.pop()
        vector = vectors.packed(model.embed_listing(*listing))
        embeddings.append(
            Embedding(package_id=pk, version_id=version_id, model=model.name, vector=vector)
        )
    _store(embeddings)
    if rows or len(ids) == CANDIDATES:
        embed.apply_async(queue="sweeps", expires=SWEEP_SECONDS)


def _store(embeddings: list[Embedding]) -> None:
    if not embeddings:
        return
    with Revision.advancing() as revision:
        for embedding in embeddings:
            embedding.revision = revision
        Embedding.objects.bulk_create(
            embeddings,
            update_conflicts=True,
            unique_fields=["package"],
            update_fields=["version", "model", "revision", "vector"],
        )
