"""Embedding packages. No queue holds state: the work to do is whatever the database lacks."""

import random
import time
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef

from marketplace.site.catalog.models import Package
from marketplace.site.common.revision import Revision
from marketplace.site.common.tasks import app
from marketplace.site.indexing.models import Repository
from marketplace.site.search import encoder, vectors
from marketplace.site.search.models import Embedding, RepositoryEmbedding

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
    are_repositories_left = not package_id and _embed_repositories(model, deadline)
    if rows or len(ids) == CANDIDATES or are_repositories_left:
        embed.apply_async(queue="sweeps", expires=SWEEP_SECONDS)


def _embed_repositories(model: encoder.Encoder, deadline: float) -> bool:
    """Returns whether any may be left."""
    done = RepositoryEmbedding.objects.filter(
        repository=OuterRef("pk"), version=OuterRef("revision"), model=model.name
    )
    wanted = Repository.objects.listed().filter(~Exists(done))
    rows = list(wanted.values_list("pk", "revision", "title", "description", "tags")[:CANDIDATES])
    random.shuffle(rows)
    embeddings = []
    while rows and time.monotonic() < deadline:
        pk, version, title, description, tags = rows.pop()
        vector = vectors.packed(model.embed_listing(title, description, tags))
        embeddings.append(
            RepositoryEmbedding(repository_id=pk, version=version, model=model.name, vector=vector)
        )
    _store(embeddings)
    return bool(rows) or len(embeddings) == CANDIDATES


def _store(embeddings: list[Any]) -> None:
    """All of one model: packages', or repositories'."""
    if not embeddings:
        return
    with Revision.advancing() as revision:
        for embedding in embeddings:
            embedding.revision = revision
        type(embeddings[0]).objects.bulk_create(
            embeddings,
            update_conflicts=True,
            unique_fields=["pk"],
            update_fields=["version", "model", "revision", "vector"],
        )
