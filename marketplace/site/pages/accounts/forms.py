import re
from datetime import timedelta
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from marketplace.core.base.text import one_line
from marketplace.site.accounts.models import (
    NAMESPACE_CHARACTERS,
    TOKEN_NAME_CHARACTERS,
    Token,
    User,
)
from marketplace.site.accounts.namespaces import find_user
from marketplace.site.accounts.tokens import create_token
from marketplace.site.common.converters import NameConverter

AS_TYPED = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=TOKEN_NAME_CHARACTERS, help_text="To remind you where it is used."
    )
    read_only = forms.BooleanField(
        label="Read-only",
        required=False,
        help_text="For a job that installs or checks. It reads what you can, and changes nothing.",
    )
    limit = forms.CharField(
        label="Limit it to",
        required=False,
        max_length=Token._meta.get_field("handle").max_length,
        widget=forms.TextInput(AS_TYPED | {"list": "Limits"}),
        help_text="A namespace (acme), a workflow (acme/review) or a deck (@acme/greet), which "
        "need not be published yet. Left empty, the token can change all that you own.",
    )
    days = forms.TypedChoiceField(
        label="Expires",
        coerce=int,
        initial=90,
        choices=[
            (7, "In a week"),
            (30, "In 30 days"),
            (90, "In 90 days"),
            (365, "In a year"),
            (0, "Never"),
        ],
    )

    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        self.user = user

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if one_line(name) != name:
            raise forms.ValidationError("A name cannot hold control characters.")
        return name

    def clean_limit(self) -> dict[str, Any]:
        limit = self.cleaned_data["limit"].lower()
        if not limit:
            return {}
        if self.cleaned_data.get("read_only"):
            raise forms.ValidationError("Leave this empty: a read-only token changes nothing.")
        name, slash, slug = limit.removeprefix("@").partition("/")
        namespace = self.user.namespaces.filter(name=name).first()
        if not namespace:
            raise forms.ValidationError(f"You own no namespace named {one_line(name)}.")
        if not slash:
            return {"namespace": namespace}
        if not re.fullmatch(NameConverter.regex, slug):
            raise forms.ValidationError("A package's name has only letters, digits and hyphens.")
        return {"namespace": namespace, "handle": limit}

    def save(self) -> str:
        data = self.cleaned_data
        expiry = timezone.now() + timedelta(days=data["days"]) if data["days"] else None
        return create_token(
            self.user,
            data["name"],
            read_only=data["read_only"],
            expires_at=expiry,
            by=self.user,
            **data["limit"],
        )


class TeamForm(forms.Form):
    name = forms.CharField(
        max_length=NAMESPACE_CHARACTERS,
        widget=forms.TextInput(AS_TYPED),
        help_text="Letters, digits and hyphens. It starts every handle, and cannot be changed.",
    )


class OwnerForm(forms.Form):
    username = forms.CharField(
        max_length=150,
        widget=forms.TextInput(AS_TYPED),
        help_text="They will be able to publish, yank and change every package here.",
    )

    def clean_username(self) -> User:
        if user := find_user(self.cleaned_data["username"]):
            return user
        raise forms.ValidationError("Nobody here has that username.")
