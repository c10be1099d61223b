from typing import Any

from allauth.socialaccount.admin import SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from marketplace.site.accounts.models import User
from marketplace.site.accounts.resets import ended_notice, finish_reset, reset_notice

# The OAuth app comes from the environment, and nobody needs to read others' access tokens.
admin.site.unregister([SocialApp, SocialToken])

ADMINISTRATOR = {"is_active": True, "is_staff": True, "is_superuser": True}


class AccountForm(UserChangeForm):  # type: ignore[type-arg]
    class Meta:
        help_texts = {
            "is_active": "Clear this to shut the person out. It ends their sessions, tokens and "
            "terminal logins for good: setting it again brings none back."
        }

    def clean(self) -> dict[str, Any] | None:
        stays = all(self.cleaned_data.get(right) for right in ADMINISTRATOR)
        if not stays and list(User.objects.filter(**ADMINISTRATOR)[:2]) == [self.instance]:
            raise ValidationError("This is the only administrator. Appoint another first.")
        return super().clean()


class ResetForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    @transaction.atomic
    def save(self, commit: bool = True) -> Any:
        user: Any = super().save(commit)
        finish_reset(user)
        return user


@admin.register(User)
class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    """An account is made with its namespace and keeps its name. It is deactivated, not deleted."""

    form = AccountForm
    change_password_form = ResetForm
    list_display = ["username", "email", "is_active", "is_staff", "date_joined"]
    readonly_fields = ["username", "email", "date_joined", "last_login"]
    fieldsets = [
        (None, {"fields": [*readonly_fields, "password"]}),
        ("Rights", {"fields": ["is_active", "is_staff", "is_superuser", "groups"]}),
    ]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "is_active" in form.changed_data:
            self.message_user(request, ended_notice(obj))

    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        response = super().user_change_password(request, id, form_url)
        if response.status_code == 302:
            self.message_user(request, reset_notice(User.objects.get(pk=id)))
        return response

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
