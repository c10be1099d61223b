"""What an operator may name: a repository, a clone, an owner or a code search."""

import re
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from dulwich.errors import NotGitRepository
from dulwich.repo import Repo

from marketplace.core.base.git.addresses import without_credentials
from marketplace.site.common import audit
from marketplace.site.common.refusals import BadInput
from marketplace.site.indexing.actions import enqueue
from marketplace.site.indexing.addresses import Address, github_host, host_and_path, parse_address
from marketplace.site.indexing.crawling import DEFAULT_SEARCH
from marketplace.site.indexing.models import Crawl, Repository

_QUERY_CHARACTERS = 230  # GitHub takes 256, and a range of sizes may be added


@transaction.atomic
def add_source(text: str) -> Crawl | Repository:
    """Make it due now. Raises `BadInput`."""
    source = _source(text)
    audit.record(None, "submit-listing", source)
    return source


def _source(text: str) -> Crawl | Repository:
    kind, _, rest = text.partition(":")
    if kind == "search":
        if not settings.GITHUB_TOKEN:
            raise BadInput("GitHub's code search needs a token. Set GITHUB_TOKEN.")
        return _crawl(Crawl.Kind.SEARCH, rest.strip() or DEFAULT_SEARCH)
    if kind == "org":
        return _owner(rest)
    if text and (clone := Path(text)).is_dir():
        return _repository(_origin(clone), str(clone.resolve()))
    if text.startswith((".", "/")):
        raise BadInput("There is no such folder.")
    host, path = host_and_path(text)
    if host == github_host() and (len(path) == 1 or path[0] == "orgs"):
        return _owner(path[-1])
    return _repository(parse_address(text), "")


def _origin(clone: Path) -> Address:
    try:
        with Repo(clone) as repository:
            url = repository.get_config().get(("remote", "origin"), "url").decode(errors="replace")
    except NotGitRepository:
        raise BadInput("That folder is not the top of a git repository.") from None
    except KeyError:
        raise BadInput("That clone has no remote called origin to list it under.") from None
    return parse_address(without_credentials(url) if "http" in url[:4] else url, any_host=True)


def _repository(address: Address, clone_path: str) -> Repository:
    repository = enqueue(address)
    Repository.objects.filter(pk=repository.pk).update(clone_path=clone_path)
    return repository


def _owner(name: str) -> Crawl:
    if not re.fullmatch(r"[\w-]{1,100}", name, re.ASCII):
        raise BadInput("That is not the name of an organisation or a user.")
    return _crawl(Crawl.Kind.OWNER, name.lower())


def _crawl(kind: str, query: str) -> Crawl:
    if len(query) > _QUERY_CHARACTERS:
        raise BadInput(f"The search is over the limit of {_QUERY_CHARACTERS} characters.")
    due = {"due_at": timezone.now()}
    return Crawl.objects.update_or_create(kind=kind, query=query, defaults=due)[0]
