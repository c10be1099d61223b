"""What registries say now of the decks in a lockfile, which is itself not taken on trust."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from marketplace.core.base.findings import Failure, Finding
from marketplace.core.base.status import last_approved
from marketplace.core.decks.protocol import ARCHIVE, download_path
from marketplace.install import verdicts
from marketplace.install.client.addresses import base_url
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.lockfile import NAME, DeckVersion, Lock
from marketplace.install.decks.registry import Index
from marketplace.install.decks.status import refresh, status_of
from marketplace.install.policy import Policy

RegistryOf = Callable[[str], str]  # for a lockfile's entry that names no registry


def lock_breaches(
    lock: Lock, policy: Policy, registry_of: RegistryOf, offline: bool
) -> list[Finding]:
    """What stops an install. A locked version that was yanked since still installs."""
    found = judge_lock(lock, policy, registry_of, offline)
    return [it for findings in found.values() for it in findings if it.code != "yanked-version"]


def judge_lock(
    lock: Lock, policy: Policy, registry_of: RegistryOf, offline: bool = False
) -> dict[str, list[Finding]]:
    """The findings of each deck. A source outside the policy is not asked."""
    sources = {name: _source(record, registry_of) for name, record in sorted(lock.items())}
    found = {name: policy.source_breaches(name, source) for name, source in sources.items()}
    asked = {
        name: base_url(source)
        for name, source in sources.items()
        if not found[name] and not lock[name].is_from_sources
    }
    with Index({}, lambda name: asked.get(name, ""), offline) as index:
        with suppress(Failure):
            index.versions(list(asked))  # all at once; each answer is kept
        for name, registry in asked.items():
            found[name] += _judge(replace(lock[name], registry=registry), index, policy)
    return found


def allowed_part(lock: Lock, policy: Policy) -> Lock:
    """The decks whose registries may be contacted."""
    return {name: it for name, it in lock.items() if not policy.source_breaches(name, it.registry)}


def _source(record: DeckVersion, registry_of: RegistryOf) -> str:
    if record.is_from_sources:
        return f"git+{record.url}"
    return record.registry or registry_of(record.name)


def _judge(record: DeckVersion, index: Index, policy: Policy) -> Iterator[Finding]:
    cache, problem = Cache(), None
    try:
        listed = {it.version: it for it in index.versions([record.name])[record.name]}
    except Failure as failure:
        listed, problem = {}, failure
    current = listed.get(record.version)
    if not (current or problem or index.offline):  # a listing leaves out blocked versions
        url = record.registry + download_path(record.name, record.version)
        refresh(cache, [replace(record, kind=ARCHIVE, url=url)])
    status = status_of(cache, record)
    if current is None:
        if status.blocked:
            yield from verdicts.of_status(status)
        elif problem or index.offline:
            yield verdicts.unreachable(record.registry, problem or Failure("--offline forbids it."))
        else:
            yield verdicts.unknown_version(str(record), record.registry)
        return
    approved = [number for number, it in listed.items() if it.approved and not it.problem()]
    last = last_approved(approved, (number for number, it in listed.items() if it.yanked))
    status = replace(status, yanked=current.yanked, approved=current.approved, last_approved=last)
    yield from verdicts.of_status(status)
    yield from policy.approval_breaches(status)
    if not _is_same(record, current):
        yield verdicts.mismatch(str(record), record.registry, NAME)


def _is_same(locked: DeckVersion, listed: DeckVersion) -> bool:
    """jvc locks a repository's commit where we lock the site's snapshot of it."""
    is_in_place = locked.url == listed.url or locked.url.startswith(f"{locked.registry}/")
    is_original = f"{locked.url}#{locked.pin}" == listed.git_pin
    return is_original or (is_in_place and locked.pin == listed.pin)
