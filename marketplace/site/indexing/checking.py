"""One look at one repository. Each step is skipped if the one before shows no change."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from django.utils import timezone

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.git.values import GitError
from marketplace.core.base.graph import Graph
from marketplace.core.base.processes import Child, ChildError
from marketplace.core.drawing import svg
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.layout import lay_out
from marketplace.core.workflows.layout import MANIFEST
from marketplace.site.catalog.derived import code_version
from marketplace.site.indexing import identity
from marketplace.site.indexing.actions import FINAL_STATES, changing, drop_workflow
from marketplace.site.indexing.addresses import allowed_hosts
from marketplace.site.indexing.models import Repository, RepositoryFile, State
from marketplace.site.indexing.reading import Job, Reading, read_repository

WALL_SECONDS = 180


@cache
def indexer_version() -> str:
    own = b"".join(map(Path.read_bytes, (Path(__file__), Path(__file__).with_name("reading.py"))))
    return hashlib.sha256(code_version().encode() + own).hexdigest()[:16]


def new_child() -> Child:
    return Child(limits.CHECK_MEMORY_BYTES, low_priority=True)


def check(repository: Repository, child: Child) -> None:
    """Raises `GitError`, `InvalidPackage` or `RateLimited`."""
    learnt: dict[str, Any] = {}
    if repository.address.is_on_github and not repository.clone_path:
        is_current = repository.state in FINAL_STATES or _is_current(repository)
        reply = identity.ask_about(repository, repository.etag if is_current else "")
        if reply and reply.data is None:
            return
        if reply is None or reply.data["private"]:
            _drop(repository, State.GONE)
            raise GitError("GitHub has no such public repository.", "repository-not-found")
        if not identity.follow(repository, reply):
            return
        learnt = {"etag": reply.etag, "stars": reply.data.get("stargazers_count", 0)}
    if repository.state not in FINAL_STATES:
        _refresh(repository, child)
    # Last, or a failure above would pass for "nothing changed" next time.
    Repository.objects.filter(pk=repository.pk).update(**learnt)


def draft_files(repository: Repository) -> FileSet:
    """Its folder today, with a drafted manifest. Raises `GitError` or `InvalidPackage`."""
    with new_child() as child:
        reading = _read(repository, child)
    if reading.state != State.INDEXED:
        raise GitError("The repository no longer holds a workflow to publish.", "no-workflow")
    return reading.files


def _is_current(repository: Repository) -> bool:
    return repository.derived_by == indexer_version()


def _refresh(repository: Repository, child: Child) -> None:
    known = (repository.seen_commit, repository.inputs_digest) if _is_current(repository) else ()
    try:
        reading = _read(repository, child, *known)
    except GitError as problem:
        if problem.code == "repository-not-found":
            _drop(repository, State.GONE)
        raise
    if reading.state:
        _store(repository, reading)
    elif reading.head != repository.seen_commit:
        Repository.objects.filter(pk=repository.pk).update(seen_commit=reading.head)


def _read(repository: Repository, child: Child, *known: str) -> Reading:
    url, clone = repository.address.url, repository.clone_path
    job = Job(clone or url, None if clone else allowed_hosts(), url, *known)
    # Made here, so that it is deleted even if the child is killed.
    with tempfile.TemporaryDirectory(prefix="sandmarket-", ignore_cleanup_errors=True) as scratch:
        try:
            return child.call(
                read_repository,
                job,
                Path(scratch),
                seconds=WALL_SECONDS,
                cpu_seconds=limits.CHECK_CPU_SECONDS,
            )
        except ChildError as problem:
            raise GitError(f"The process that read it {problem}.", "over-limit") from None


def _store(repository: Repository, reading: Reading) -> None:
    fields = reading.fields and reading.fields | _artwork(repository, reading.fields)
    with changing(repository):
        if repository.state in FINAL_STATES:  # its owner acted meanwhile
            return
        if fields.get("tree") != repository.tree:
            repository.updated_at = timezone.now()
        drop_workflow(repository, State(reading.state))
        for name, value in fields.items():
            setattr(repository, name, value)
        repository.seen_commit, repository.derived_by = reading.head, indexer_version()
        RepositoryFile.objects.bulk_create(
            RepositoryFile(
                repository=repository, path=path, content=it.content, executable=it.executable
            )
            for path, it in reading.files.items()
            if repository.redistributable and path != MANIFEST
        )


def _artwork(repository: Repository, fields: dict[str, Any]) -> dict[str, Any]:
    layout = lay_out(Graph.from_json(fields["graph"]))
    text = CardText(
        name=fields["title"],
        description=fields["description"],
        handle=repository.handle,
        tags=tuple(fields["tags"]),
        version="",
    )
    card = draw_card(text, layout)
    return {"layout": layout.to_json(), "thumbnail": svg.thumbnail(layout), "card": card}


def _drop(repository: Repository, state: State) -> None:
    if repository.state not in (state, *FINAL_STATES):
        with changing(repository):
            if repository.state not in FINAL_STATES:
                drop_workflow(repository, state)
