"""Checking what someone hands in, in child processes. The cheap refusals come first."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings

from marketplace.core.base import limits
from marketplace.core.base.archives import Readable, check_packed_size
from marketplace.core.base.processes import Child
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.children import Checker, checker
from marketplace.site.common.turns import Turns
from marketplace.site.publishing import pipeline, quotas, releases, repositories
from marketplace.site.publishing.github import can_push
from marketplace.site.publishing.preparing import (
    Coordinates,
    Prepared,
    identify_archive,
    prepare_archive,
)

# Apart from uploads, which a slow forge must not hold up.
_git_turns = Turns(limits.GIT_FETCHES_AT_ONCE, waiting=0)


def check_archive(
    actor: Actor, author: str, upload: Readable, size: int, *, is_zip: bool = False
) -> tuple[Prepared, Namespace]:
    """Raises `InvalidPackage`, `Busy`, or what `releases.destination` does."""
    check_packed_size(size)
    quotas.require_room(actor.user, size)
    with checker(actor.user.pk, limits.CHECK_WAIT_SECONDS) as child:
        archive = upload.read(size)
        if coordinates := child.call(identify_archive, archive, is_zip):
            releases.destination(actor, coordinates, author)
        return _placed(child, actor, author, child.call(prepare_archive, archive, is_zip))


def check_repository(
    actor: Actor,
    author: str,
    repository: str,
    ref: str = "",
    directory: str = "",
    vet: Callable[[Coordinates], None] = lambda coordinates: None,
) -> tuple[Prepared, Namespace]:
    """As `check_archive`. `vet` may refuse the package before any rule here does."""
    quotas.require_room(actor.user, 0)
    source = repositories.GitSource.parse(repository, ref, directory, settings.GIT_HOSTS)
    with _opened(source, actor.user.pk) as (child, coordinates):
        if coordinates:
            vet(coordinates)
            releases.destination(actor, coordinates, author)
        prepared = child.call(repositories.prepare_opened)
        vet(prepared.coordinates)
        assert prepared.origin
        origin = replace(prepared.origin, verified=can_push(actor.user, source.url))
        return _placed(child, actor, author, replace(prepared, origin=origin))


def identify_repository(account: int, repository: str, ref: str) -> Coordinates | None:
    """Reads only the manifest, in that account's turn. Raises `InvalidPackage` or `Busy`."""
    source = repositories.GitSource.parse(repository, ref, "", settings.GIT_HOSTS)
    with _opened(source, account) as (_, coordinates):
        return coordinates


@contextmanager
def _opened(
    source: repositories.GitSource, account: int
) -> Iterator[tuple[Checker, Coordinates | None]]:
    with (
        _git_turns.take(account),
        # Made here, so that it is deleted even if the child is killed.
        tempfile.TemporaryDirectory(prefix="sandmarket-", ignore_cleanup_errors=True) as scratch,
        Child(limits.CHECK_MEMORY_BYTES, low_priority=True) as process,
    ):
        child = Checker(process)
        yield child, child.call(repositories.open_repository, source, scratch)


def _placed(
    child: Checker, actor: Actor, author: str, prepared: Prepared
) -> tuple[Prepared, Namespace]:
    namespace = releases.destination(actor, prepared.coordinates, author)
    return pipeline.with_documents(prepared, namespace, child.call), namespace
