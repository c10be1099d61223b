"""Admin pages that show how indexing goes."""

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from marketplace.site.accounts.rights import Actor
from marketplace.site.common import audit
from marketplace.site.indexing.models import Crawl, Repository, Scheduled
from marketplace.site.moderation.actions import set_blocked
from marketplace.site.moderation.admin import ReadOnlyAdmin, confirm_block, confirm_unblock

_PROGRESS = ("checked_at", "due_at", "failure_code", "failure")


class ScheduledAdmin(ReadOnlyAdmin):
    @admin.action(description="Look again now", permissions=["view"])
    def look_again(self, request: HttpRequest, chosen: QuerySet[Scheduled]) -> None:
        count = chosen.update(due_at=timezone.now())
        self.message_user(request, f"The workers will look again soon, at {count:,} in all.")


@admin.register(Repository)
class RepositoryAdmin(ScheduledAdmin):
    list_display = ["__str__", "state", "blocked", *_PROGRESS]
    list_filter = ["state", "blocked", "failure_code"]
    show_facets = admin.ShowFacets.ALWAYS
    search_fields = ["key"]
    fields = ["key", "forge_id", "state", "blocked", "commit", "license", "package", *_PROGRESS]
    actions = ["look_again", "block", "unblock"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Repository]:
        return Repository.objects.brief()

    @admin.action(description="Block", permissions=["view"])
    def block(self, request: HttpRequest, chosen: QuerySet[Repository]) -> None:
        for repository in chosen:
            changed = set_blocked(Actor.of(request).user, repository, True)
            confirm_block(request, repository, changed)

    @admin.action(description="Unblock", permissions=["view"])
    def unblock(self, request: HttpRequest, chosen: QuerySet[Repository]) -> None:
        for repository in chosen:
            changed = set_blocked(Actor.of(request).user, repository, False)
            confirm_unblock(request, repository, changed)


@admin.register(Crawl)
class CrawlAdmin(ScheduledAdmin):
    list_display = ["__str__", "found", *_PROGRESS]
    actions = ["look_again", "stop"]

    @admin.action(description="Stop looking", permissions=["view"])
    @transaction.atomic
    def stop(self, request: HttpRequest, chosen: QuerySet[Crawl]) -> None:
        for crawl in chosen.exclude(due_at=None):
            audit.record(Actor.of(request).user, "stop crawl", crawl)
        count = chosen.update(due_at=None)
        self.message_user(request, f"Stopped {count:,}.")
