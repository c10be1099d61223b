from collections.abc import Collection
from html import escape
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base import limits
from marketplace.core.base.findings import Failure
from marketplace.install.workflows import spec
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.moderation.models import DETAILS_CHARACTERS, REASON_CHARACTERS, Report


class VersionSelect(forms.Select):
    """Skips Django's template for each option: a package may have thousands of versions."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        numbers = self.choices.queryset.values_list("number", flat=True)  # type: ignore[attr-defined]
        # None is chosen at first, so that pressing Yank again cannot take the next version.
        options = '<option value="">Choose a version</option>' + "".join(
            f"<option{' selected' * (number == value)}>{escape(number)}</option>"
            for number in numbers
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, mark_safe(options))

    def use_required_attribute(self, initial: Any) -> bool:
        return True  # Django would load them all to learn that the first is empty


class YankForm(forms.Form):
    version = forms.ModelChoiceField(
        Version.objects.none(),
        to_field_name="number",
        widget=VersionSelect,
        error_messages={
            "required": "Choose the version to yank.",
            "invalid_choice": "That version is yanked already, or is not there.",
        },
    )
    reason = forms.CharField(
        max_length=REASON_CHARACTERS, help_text="Shown on that version's page."
    )

    def __init__(self, package: Package, data: Any = None) -> None:
        super().__init__(data, auto_id="yank-%s", label_suffix="")
        live = package.versions.visible_to(PUBLIC).filter(yanked=False).brief().newest_first()
        self.fields["version"].queryset = live  # type: ignore[attr-defined]


class DeprecateForm(forms.Form):
    reason = forms.CharField(max_length=REASON_CHARACTERS, help_text="Shown on all of its pages.")
    successor = forms.CharField(
        required=False,
        max_length=limits.URL_CHARACTERS,
        help_text="The handle or the page's address of a package to use instead, if there is one.",
    )

    def __init__(self, package: Package, hosts: Collection[str], data: Any = None) -> None:
        """`hosts` are the names that this site goes by."""
        super().__init__(data, auto_id="deprecate-%s", label_suffix="")
        self.package, self.hosts = package, hosts

    def clean_successor(self) -> Package | None:
        if not (text := self.cleaned_data["successor"]):
            return None
        handle = self._handle_in(text)
        others = Package.objects.visible_to(PUBLIC).exclude(pk=self.package.pk)
        if successor := others.filter(handle=handle).first():
            return successor
        raise forms.ValidationError("No other package has that handle.")

    def _handle_in(self, text: str) -> str:
        """Takes what `sandmarket add` does, and an address that lacks its scheme or its host."""
        if text.startswith("/"):
            text = next(iter(self.hosts)) + text
        if text.partition("/")[0].lower() in self.hosts:
            text = f"http://{text}"
        try:
            named = spec.parse(text)
        except Failure:
            raise forms.ValidationError("That is no package's handle or address.") from None
        if named.git or (named.registry and urlsplit(named.registry).netloc not in self.hosts):
            raise forms.ValidationError("A successor has to be published on this site.")
        return named.handle.lower()


class ReportForm(forms.Form):
    reason = forms.ChoiceField(label="What is wrong?", choices=Report.Reason.choices)
    details = forms.CharField(
        max_length=DETAILS_CHARACTERS,
        widget=forms.Textarea({"rows": 6}),
        help_text="Name the file and line if you can. Do not paste a secret here.",
    )
