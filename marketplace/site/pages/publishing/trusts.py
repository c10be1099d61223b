"""The page on which a namespace's owners trust CI workflows to publish."""

import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from marketplace.core.base import limits
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import one_line
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.common import rates
from marketplace.site.common.converters import NameConverter
from marketplace.site.common.refusals import Conflict
from marketplace.site.pages.accounts.forms import AS_TYPED
from marketplace.site.publishing.models import TRUST_GRACE, Trust
from marketplace.site.publishing.trusted import trusts
from marketplace.site.publishing.trusted.services import Service, service_of, services

ATTEMPTS_PER_HOUR = 120  # each may have the site ask a forge about a repository


class _Line(forms.CharField):
    def __init__(self, placeholder: str = "", **options: Any) -> None:
        widget = forms.TextInput(AS_TYPED | {"placeholder": placeholder})
        super().__init__(max_length=limits.NAME_CHARACTERS, widget=widget, **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        if one_line(value) != value:
            raise forms.ValidationError("This cannot hold control characters.")


class _Id(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput(AS_TYPED | {"inputmode": "numeric"})
        super().__init__(required=False, min_value=1, max_value=2**63, widget=widget, **options)


def _service_choices() -> list[tuple[str, str]]:
    return [(it.key, f"{it.name} at {urlsplit(it.url).netloc}") for it in services()]


class TrustForm(forms.Form):
    package = _Line(required=False)
    service = forms.ChoiceField(label="CI service", choices=_service_choices)
    repository = _Line("acme/tools", help_text="Its name or its address.")
    workflow = _Line(
        "publish.yml",
        label="Workflow file",
        required=False,
        help_text="On GitHub, a file in .github/workflows. "
        "On GitLab, leave it empty for .gitlab-ci.yml.",
    )
    refs = _Line(
        label="Tags or branches",
        required=False,
        initial="refs/tags/*",
        help_text="Such as refs/tags/v* or refs/heads/main. "
        "Left empty, anyone who can push a branch can publish.",
    )
    environment = _Line(
        required=False, help_text="Optional. Only a job that runs in it can publish."
    )
    repository_id = _Id(
        help_text="Only for a private repository. It is .id in the reply to "
        "<code>gh api repos/OWNER/NAME</code> or <code>glab api projects/GROUP%2FNAME</code>."
    )
    owner_id = _Id(help_text="It is .owner.id in that reply, or on GitLab .namespace.id.")

    def __init__(self, namespace: Namespace, data: QueryDict | None, package: str) -> None:
        super().__init__(data, initial={"package": package}, label_suffix="")
        self.namespace = namespace
        self.services = {service.key: service for service in services()}
        self.fields["package"].help_text = (
            f"A workflow ({namespace}/review) or a deck (@{namespace}/greet), which need not be "
            f"published yet. Left empty, every package of {namespace}."
        )

    def clean_package(self) -> str:
        handle: str = self.cleaned_data["package"].lower()
        name = self.namespace.name
        if handle and not re.fullmatch(f"@?{name}/{NameConverter.regex}", handle):
            raise forms.ValidationError(f"Write {name}/NAME, or for a deck @{name}/NAME.")
        return handle

    def clean_repository(self) -> str:
        if not (service := self._service()):
            return ""
        text: str = self.cleaned_data["repository"]
        for prefix in (service.url, service.url.partition("://")[2]):
            text = re.sub(f"^{re.escape(prefix)}/", "", text, flags=re.IGNORECASE)
        name = text.strip("/").removesuffix(".git")
        if not re.fullmatch(service.repository_pattern, name, re.ASCII):
            raise forms.ValidationError(f"Write OWNER/NAME, or an address at {service.url}.")
        return name

    def clean_workflow(self) -> str:
        if not (service := self._service()):
            return ""
        path = service.workflow_path(self.cleaned_data["workflow"].removeprefix("./"))
        if not path or path_problem(path):
            raise forms.ValidationError("Name the workflow's file, such as publish.yml.")
        return path

    def clean_refs(self) -> str:
        refs: str = self.cleaned_data["refs"]
        if refs and not re.fullmatch(r"refs/(tags|heads)/\S+", refs):
            raise forms.ValidationError("Write one pattern that starts refs/tags/ or refs/heads/.")
        return refs

    def clean(self) -> None:
        """Ids that are left out are looked up now, before the name can pass to someone else."""
        data, service = self.cleaned_data, self._service()
        if self.errors or not service or (data["repository_id"] and data["owner_id"]):
            return
        if not (found := service.public_ids(data["repository"])):
            message = (
                f"{service.url} shows no public repository {data['repository']}. "
                "Check its name, or if it is private, give both ids."
            )
            self.add_error("repository_id", message)
            return
        for name, number in zip(("repository_id", "owner_id"), found, strict=True):
            if data[name] not in (None, number):
                self.add_error(name, f"For {data['repository']} it is {number}.")
            else:
                data[name] = number

    def trust(self) -> Trust:
        """Unsaved."""
        data = self.cleaned_data
        service = self.services[data["service"]]
        return Trust(
            namespace=self.namespace,
            handle=data["package"],
            issuer=service.issuer,
            forge_url=service.url,
            repository=data["repository"],
            repository_id=str(data["repository_id"]),
            owner_id=str(data["owner_id"]),
            workflow=data["workflow"],
            environment=data["environment"],
            refs=data["refs"],
        )

    def _service(self) -> Service | None:
        return self.services.get(self.cleaned_data.get("service", ""))


@never_cache
@login_required
def trusts_page(request: HttpRequest, name: str) -> HttpResponse:
    actor = Actor.of(request)
    namespace = require_owner(actor, name)
    adding = request.method == "POST"
    if adding:
        rates.spend("trust", actor.user.pk, ATTEMPTS_PER_HOUR, rates.HOUR)
    form = TrustForm(namespace, request.POST if adding else None, request.GET.get("package", ""))
    if form.is_valid():
        trust = form.trust()
        try:
            trusts.add_trust(actor, trust)
        except Conflict as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, f"{trust.workflow} of {trust.repository} can publish.")
            return redirect("trusts", name)
    all_trusts = Trust.objects.filter(namespace=namespace)
    in_force = set(all_trusts.in_force().values_list("pk", flat=True))
    rows = [
        {
            "trust": trust,
            "service": service_of(trust.issuer),
            "has_lapsed": trust.pk not in in_force,
            "lapses_at": trust.signed_in_until and trust.signed_in_until + TRUST_GRACE,
        }
        for trust in all_trusts.with_sign_in().select_related("maker").order_by("handle", "pk")
    ]
    context = {"namespace": namespace, "rows": rows, "form": form}
    return render(request, "pages/publishing/trusts.html", context)


@require_POST
@login_required(redirect_field_name=None)
def renew_trust(request: HttpRequest, name: str, number: int) -> HttpResponse:
    trust = _owned_trust(request, name, number)
    trusts.renew_trust(Actor.of(request), trust)
    messages.success(request, f"{trust.workflow} of {trust.repository} can publish again.")
    return redirect("trusts", name)


@require_POST
@login_required(redirect_field_name=None)
def remove_trust(request: HttpRequest, name: str, number: int) -> HttpResponse:
    trust = _owned_trust(request, name, number)
    trusts.remove_trust(Actor.of(request), trust)
    messages.success(request, f"The trust in {trust.workflow} of {trust.repository} is removed.")
    return redirect("trusts", name)


def _owned_trust(request: HttpRequest, name: str, number: int) -> Trust:
    return get_object_or_404(Trust, namespace=require_owner(Actor.of(request), name), pk=number)
