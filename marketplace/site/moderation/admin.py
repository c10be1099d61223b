"""Admin pages for moderators. No row is edited here: each change is an audited action."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation import actions
from marketplace.site.moderation.models import Report

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin

admin.site.site_header = admin.site.site_title = "Sandmarket administration"
admin.site.enable_nav_sidebar = False  # the report queue needs the room


class ReadOnlyAdmin(ModelAdmin):
    show_full_result_count = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return is_moderator(request.user)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "status", "page", "reason", "details", "reporter"]
    list_filter = ["status", "reason"]
    list_select_related = ["version__package", "reporter"]
    ordering = ["-pk"]
    actions = ["block_version", "block_package", "dismiss"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return Report.objects.defer(*(f"version__{field}" for field in LARGE_VERSION_FIELDS))

    def page(self, report: Report) -> str:
        return format_html('<a href="{}">{}</a>', report.version.get_absolute_url(), report.version)

    @admin.action(description="Block the reported version")
    def block_version(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            actions.close_report(Actor.of(request).user, report, report.version)

    @admin.action(description="Block the whole package")
    def block_package(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            actions.close_report(Actor.of(request).user, report, report.version.package)

    @admin.action(description="Dismiss")
    def dismiss(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            actions.close_report(Actor.of(request).user, report, None)


class BlockableAdmin(ReadOnlyAdmin):
    actions = ["block", "unblock"]

    @admin.action(description="Block")
    def block(self, request: HttpRequest, subjects: QuerySet[Any]) -> None:
        for subject in subjects:
            actions.set_blocked(Actor.of(request).user, subject, True)

    @admin.action(description="Unblock")
    def unblock(self, request: HttpRequest, subjects: QuerySet[Any]) -> None:
        for subject in subjects:
            actions.set_blocked(Actor.of(request).user, subject, False)


@admin.register(Package)
class PackageAdmin(BlockableAdmin):
    list_display = ("handle", "kind", "updated_at", "installs", "unlisted", "blocked")
    fields = list_display
    list_filter = ["blocked", "unlisted", "kind"]
    search_fields = ["handle"]


@admin.register(Version)
class VersionAdmin(BlockableAdmin):
    list_display = ("package", "number", "created_at", "publisher", "yanked", "blocked")
    fields = list_display
    list_filter = ["blocked", "yanked"]
    list_select_related = ["package", "publisher"]
    search_fields = ["package__handle"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return Version.objects.brief()


@admin.register(AuditRecord)
class AuditRecordAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "action", "subject", "detail"]
    list_select_related = ["user"]
    search_fields = ["subject"]
