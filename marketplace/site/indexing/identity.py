"""Following a GitHub repository by its numeric id, since addresses change hands."""

from django.utils import timezone

from marketplace.site.indexing import github
from marketplace.site.indexing.actions import FINAL_STATES, changing, drop_workflow, enqueue
from marketplace.site.indexing.addresses import Address
from marketplace.site.indexing.models import FormerPath, Repository, State


def ask_about(repository: Repository, etag: str) -> github.Reply | None:
    """GitHub's record of it, wherever it now is. None if it is deleted or out of sight."""
    reply = None
    if repository.key:
        reply = github.get(f"/repos/{repository.owner}/{repository.name}", etag)
    if repository.forge_id is None:
        return reply
    if reply and (reply.data is None or reply.data["id"] == repository.forge_id):
        return reply
    own = github.get(f"/repositories/{repository.forge_id}")
    if reply:  # another repository has taken the address
        with changing(repository):
            _vacate(repository)
            enqueue(repository.address)
    return own


def follow(repository: Repository, reply: github.Reply) -> bool:
    """Bring its address up to date. False if it proves to be an old address of a known one."""
    data = reply.data
    address = Address(repository.host, *data["full_name"].split("/"))
    stored = repository.key, repository.address, repository.forge_id, repository.owner_id
    if stored == (address.key, address, data["id"], data["owner"]["id"]):
        return True
    with changing(repository):
        others = Repository.objects.exclude(pk=repository.pk)
        if known := others.filter(host=address.host, forge_id=data["id"]).first():
            with changing(known):
                _absorb(known, repository)
                known.due_at, known.etag = timezone.now(), ""
            return False
        if holder := others.filter(key=address.key).first():
            with changing(holder):
                if holder.forge_id is None:
                    _absorb(repository, holder)
                else:
                    _vacate(holder)
                    holder.due_at = timezone.now()
        _remember(repository.key, repository)
        FormerPath.objects.filter(pk=address.key).delete()
        repository.owner, repository.name, repository.key = address.owner, address.name, address.key
        repository.forge_id, repository.owner_id = data["id"], data["owner"]["id"]
        repository.derived_by = ""  # its title and card show the address
    return True


def _absorb(kept: Repository, duplicate: Repository) -> None:
    """What an owner or a moderator decided under either address holds."""
    kept.blocked |= duplicate.blocked
    if duplicate.state in FINAL_STATES:
        drop_workflow(kept, State(duplicate.state))
        kept.package = duplicate.package
    _remember(duplicate.key, kept)
    _vacate(duplicate)
    duplicate.due_at = None


def _vacate(repository: Repository) -> None:
    if repository.state not in FINAL_STATES:
        drop_workflow(repository, State.GONE)
    repository.key, repository.etag = None, ""
    repository.save()


def _remember(key: str | None, repository: Repository) -> None:
    if key:
        FormerPath.objects.update_or_create(pk=key, defaults={"repository": repository})
