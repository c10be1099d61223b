"""Admin pages for moderators. No row is edited here: each change is an audited action."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.common.audit import AuditRecord
from marketplace.site.indexing.models import LARGE_FIELDS
from marketplace.site.moderation import actions
from marketplace.site.moderation.actions import Blockable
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
    list_display = ["created_at", "status", "page", "blocked", "reason", "details", "reporter"]
    list_filter = ["status", "reason"]
    list_select_related = ["version__package", "repository", "reporter"]
    ordering = ["-pk"]
    actions = ["block_version", "block_package", "dismiss"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return Report.objects.defer(
            *(f"version__{field}" for field in LARGE_VERSION_FIELDS),
            *(f"repository__{field}" for field in LARGE_FIELDS),
        )

    def page(self, report: Report) -> str:
        return _link_to(report.subject)

    @admin.display(boolean=True)
    def blocked(self, report: Report) -> bool:
        return report.subject.blocked or report.whole_subject.blocked

    @admin.action(description="Block the reported version or listing")
    def block_version(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            changed = actions.uphold_report(Actor.of(request).user, report, report.subject)
            confirm_block(request, report.subject, changed)

    @admin.action(description="Block the whole package")
    def block_package(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            changed = actions.uphold_report(Actor.of(request).user, report, report.whole_subject)
            confirm_block(request, report.whole_subject, changed)

    @admin.action(description="Dismiss, and lift its block")
    def dismiss(self, request: HttpRequest, reports: QuerySet[Report]) -> None:
        for report in reports:
            lifted = actions.dismiss_report(Actor.of(request).user, report)
            messages.success(request, f"The report of {report.subject} is dismissed.")
            for subject in lifted:
                confirm_unblock(request, subject, True)
        for subject in {report.subject for report in reports.all() if self.blocked(report)}:
            place = "Packages" if isinstance(subject, Version) else "Repositories"
            messages.warning(
                request,
                f"{subject} stays blocked, for another report or by a moderator's own "
                f"decision. Unblock it under {place}.",
            )


class BlockableAdmin(ReadOnlyAdmin):
    actions = ["block", "unblock"]

    def page(self, subject: Blockable) -> str:
        return _link_to(subject)

    @admin.action(description="Block")
    def block(self, request: HttpRequest, subjects: QuerySet[Any]) -> None:
        for subject in subjects:
            changed = actions.set_blocked(Actor.of(request).user, subject, True)
            confirm_block(request, subject, changed)

    @admin.action(description="Unblock")
    def unblock(self, request: HttpRequest, subjects: QuerySet[Any]) -> None:
        for subject in subjects:
            lifted = actions.unblock(Actor.of(request).user, subject)
            for each in lifted:
                confirm_unblock(request, each, True)
            if remaining := _remaining_block(subject):
                messages.warning(request, remaining)
            elif not lifted:
                confirm_unblock(request, subject, False)


class BlockFilter(admin.SimpleListFilter):
    title = parameter_name = "blocked"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Whole or in part"), ("no", "No")]

    def queryset(self, request: HttpRequest, packages: QuerySet[Package]) -> QuerySet[Package]:
        blocked = Q(blocked=True) | Q(pk__in=Version.objects.filter(blocked=True).values("package"))
        return packages.filter({"yes": blocked, "no": ~blocked}.get(self.value() or "", Q()))


@admin.register(Package)
class PackageAdmin(BlockableAdmin):
    list_display = (
        "page",
        "kind",
        "updated_at",
        "installs",
        "unlisted",
        "blocked",
        "in_part",
    )
    list_display_links = None
    fields = list_display
    list_filter = [BlockFilter, "unlisted", "kind"]
    search_fields = ["handle"]

    @admin.display(description="Blocked versions")
    def in_part(self, package: Package) -> str:
        return _numbers(actions.blocked_versions(package))


@admin.register(Version)
class VersionAdmin(BlockableAdmin):
    list_display = ("page", "created_at", "publisher", "yanked", "blocked")
    list_display_links = None
    fields = list_display
    list_filter = ["blocked", "yanked"]
    list_select_related = ["package", "publisher"]
    search_fields = ["package__handle"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return Version.objects.brief()


@admin.register(AuditRecord)
class AuditRecordAdmin(ReadOnlyAdmin):
    """Only a link: the log has one page, which shows each reader their own part."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditRecord]:
        return AuditRecord.objects.none()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("audit_log")


def _named(subject: Model) -> str:
    """The admin capitalises a message's first letter, which must not be a handle's."""
    return f"The {subject._meta.verbose_name} {subject}"


def confirm_block(request: HttpRequest, subject: Model, changed: bool) -> None:
    said = "is blocked. Only moderators can read it now" if changed else "was blocked already"
    messages.success(request, f"{_named(subject)} {said}.")


def confirm_unblock(request: HttpRequest, subject: Model, changed: bool) -> None:
    said = "is unblocked" if changed else "was not blocked"
    messages.success(request, f"{_named(subject)} {said}.")


def _remaining_block(subject: Blockable) -> str:
    """What still keeps it from visitors after an unblock, if anything."""
    if isinstance(subject, Version):
        if subject.package.blocked:
            until = f"until {subject.package} is unblocked, under Packages"
            return f"{_named(subject)} stays hidden {until}."
    elif isinstance(subject, Package) and (versions := actions.blocked_versions(subject)):
        return (
            f"These versions of {subject} were blocked by themselves, and stay so: "
            f"{_numbers(versions)}. Choose Unblock again to restore them too."
        )
    return ""


def _numbers(versions: list[Version]) -> str:
    return ", ".join(version.number for version in versions)


def _link_to(subject: Blockable) -> str:
    return format_html('<a href="{}">{}</a>', subject.get_absolute_url(), subject)
