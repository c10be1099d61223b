from typing import Any

from allauth.account.admin import EmailAddress
from allauth.socialaccount.admin import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from marketplace.site.accounts import company
from marketplace.site.accounts.models import Token, User
from marketplace.site.accounts.resets import (
    ended_notice,
    finish_reset,
    no_password_notice,
    reset_notice,
)
from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.roles import Role, is_appointed, set_role
from marketplace.site.common import audit

# These pages would change rights and ways of signing in with no audit record, or show secrets.
admin.site.unregister([EmailAddress, Group, SocialAccount, SocialApp, SocialToken])
# The admin's own forms would take a password from an account that must use company sign-in.
admin.site.login = require_safe(admin.site.login)  # type: ignore[method-assign]
admin.site.password_change = RedirectView.as_view(pattern_name="account_change_password")  # type: ignore[method-assign,assignment]

ADMINISTRATOR = {"is_active": True, "is_superuser": True}


class AccountForm(UserChangeForm):  # type: ignore[type-arg]
    moderator = forms.BooleanField(required=False, help_text="Answers reports, and blocks.")
    reviewer = forms.BooleanField(required=False, help_text="Approves versions.")

    class Meta:
        labels = {"is_superuser": "Administrator"}
        help_texts = {
            "is_active": "Clear this to shut the person out. It ends their sessions, tokens and "
            "terminal logins for good: setting it again brings none back.",
            "is_superuser": "Manages accounts and tokens, and is a moderator and a reviewer too.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for role in Role:
            self.initial[str(role)] = is_appointed(self.instance, role)

    def clean(self) -> dict[str, Any] | None:
        stays = all(self.cleaned_data.get(right) for right in ADMINISTRATOR)
        administrators = User.objects.filter(is_staff=True, **ADMINISTRATOR)
        if not stays and list(administrators[:2]) == [self.instance]:
            raise ValidationError("This is the only administrator. Appoint another first.")
        return super().clean()


class AdministratorsOnly(admin.ModelAdmin):  # type: ignore[type-arg]
    """Accounts and tokens are made elsewhere, and are ended rather than deleted."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def revoke_and_report(self, request: HttpRequest, tokens: Any) -> None:
        count = tokens.revoke(Actor.of(request).user, "by an administrator")
        self.message_user(request, f"Revoked {count} token{pluralize(count)}.")


@admin.register(User)
class AccountAdmin(AdministratorsOnly, UserAdmin):  # type: ignore[type-arg]
    form = AccountForm
    actions = ["revoke_tokens"]
    list_display = ["username", "email", "is_active", "is_staff", "last_login", "date_joined"]
    list_filter = ["is_active", "is_staff", "is_superuser"]
    readonly_fields = [
        "username",
        "email",
        "date_joined",
        "last_login",
        "signs_in_as",
        "its_tokens",
    ]
    fieldsets = [
        (None, {"fields": [*readonly_fields, "password"]}),
        ("Rights", {"fields": ["is_active", "is_superuser", "moderator", "reviewer"]}),
    ]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    @admin.display(description="Company sign-in")
    def signs_in_as(self, user: User) -> str:
        account = company.connections(user).first()
        return company.describe(account) if account else "Not connected"

    @admin.display(description="Tokens and logins")
    def its_tokens(self, user: User) -> str:
        page = reverse("admin:accounts_token_changelist")
        count = user.tokens.filter(revoked_at=None).count()
        return format_html(
            '<a href="{}?user__id__exact={}">{} not revoked</a>', page, user.pk, count
        )

    @admin.action(description="Revoke all their tokens and logins", permissions=["view"])
    def revoke_tokens(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.revoke_and_report(request, Token.objects.filter(user__in=users))

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        by = Actor.of(request).user
        if "is_active" in form.changed_data:
            action = "reactivate" if obj.is_active else "deactivate"
            audit.record(by, action, obj)
            obj.tokens.revoke(by, f"{action}d")  # before saving does, so that the records say who
            self.message_user(request, ended_notice(obj))
        if "is_superuser" in form.changed_data:
            audit.record(by, f"{'appoint' if obj.is_superuser else 'remove'} administrator", obj)
            obj.is_staff = obj.is_superuser or is_appointed(obj, Role.MODERATOR)
        super().save_model(request, obj, form, change)
        for role in Role:
            set_role(by, obj, role, form.cleaned_data[str(role)])

    @transaction.atomic
    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        user = self.get_object(request, id)
        if user and user.needs_provider and self.has_change_permission(request):
            self.message_user(request, no_password_notice(user), messages.ERROR)
            return redirect("admin:accounts_user_change", id)
        response = super().user_change_password(request, id, form_url)
        reset = User.objects.get(pk=id)
        if user and reset.password != user.password:
            finish_reset(reset, Actor.of(request).user)
            self.message_user(request, reset_notice(reset))
        return response


@admin.register(Token)
class TokenAdmin(AdministratorsOnly):
    """Everyone's tokens and terminal logins that are not revoked. Their digests are not shown."""

    actions = ["revoke"]
    fields = ["name", "user"]
    list_display = ["name", "user", "summary", "created_at", "last_used_at", "expires_at"]
    list_display_links = None
    list_filter = ["read_only"]
    list_select_related = ["user", "namespace"]
    ordering = ["-pk"]
    search_fields = ["=user__username", "name"]
    search_help_text = "A username, or part of a token's name."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        return Token.objects.filter(revoked_at=None)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.action(description="Revoke", permissions=["view"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        self.revoke_and_report(request, tokens)
