"""What is due, shared out among workers, and when each is due again."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.values import GitError
from marketplace.core.base.processes import Child
from marketplace.site.common.outages import outage_of
from marketplace.site.indexing.checking import check, indexer_version
from marketplace.site.indexing.crawling import read_page
from marketplace.site.indexing.github import RateLimited
from marketplace.site.indexing.models import Crawl, Repository, State

INTERVAL = timedelta(days=1)
FIRST_RETRY = timedelta(minutes=5)
CLAIM = timedelta(minutes=5)

logger = logging.getLogger(__name__)


def work(child: Child) -> Iterator[Crawl | Repository]:
    """Do what is due, and yield each as it then stands. A crawl's turn is one page."""
    while item := _claim(Crawl.objects.all()) or _claim(Repository.objects.brief()):
        outcome = _attempt(item, child)
        rows = type(item).objects.filter(pk=item.pk)
        # A request that came meanwhile, for another look or for none, stands.
        rows.filter(due_at=item.claimed_until).update(due_at=outcome.pop("due_at"))
        rows.update(claimed_until=None, **outcome)
        item.refresh_from_db()
        yield item


def redo_outdated() -> None:
    """Make due what older code analysed. One that is failing keeps its turn."""
    listed = Repository.objects.filter(state=State.INDEXED, attempts=0, failure_code="")
    outdated = listed.filter(due_at__gt=timezone.now()).exclude(derived_by=indexer_version())
    if outdated.exists():
        outdated.update(due_at=timezone.now())


def release_claims() -> None:
    """Resume at once after a crash. At worst a live worker's step is done twice."""
    for model in (Crawl, Repository):
        model.objects.exclude(claimed_until=None).update(claimed_until=None, due_at=timezone.now())


def _claim(rows: QuerySet[Any]) -> Any:
    """It stays due at the claim's end, so that another worker resumes after a crash."""
    now = timezone.now()
    due = rows.filter(Q(claimed_until=None) | Q(claimed_until__lte=now), due_at__lte=now)
    while pk := due.order_by("due_at").values_list("pk", flat=True).first():
        until = now + CLAIM
        if due.filter(pk=pk).update(due_at=until, claimed_until=until, attempts=F("attempts") + 1):
            return rows.get(pk=pk)
    return None


def _attempt(item: Crawl | Repository, child: Child) -> dict[str, Any]:
    """The fields that record how it went."""
    try:
        if isinstance(item, Crawl):
            read_page(item)
        else:
            check(item, child)
    except RateLimited as limit:
        failure = {"failure_code": "rate-limited", "failure": str(limit)}
        return failure | {"due_at": limit.until, "attempts": item.attempts - 1}
    except GitError as problem:
        return _failed(item, problem.code, str(problem))
    except InvalidPackage as refused:
        first = next(it for it in refused.findings if it.severity == "error")
        return _failed(item, first.code, first.message)
    except Exception as problem:
        if outage_of(problem):
            raise
        logger.exception("%s could not be indexed.", item)
        return _failed(item, "internal-error", f"{type(problem).__name__}. See the log.")
    now = timezone.now()
    due_at = now if isinstance(item, Crawl) and item.pending else now + INTERVAL
    return {"due_at": due_at, "checked_at": now, "attempts": 0, "failure_code": "", "failure": ""}


def _failed(item: Crawl | Repository, code: str, message: str) -> dict[str, Any]:
    """A listing outlives a failure, since most pass."""
    if isinstance(item, Repository):
        Repository.objects.filter(pk=item.pk, state=State.WAITING).update(state=State.FAILED)
    now, wait = timezone.now(), min(FIRST_RETRY * 4 ** min(item.attempts - 1, 5), INTERVAL)
    return {"due_at": now + wait, "checked_at": now, "failure_code": code, "failure": message}
