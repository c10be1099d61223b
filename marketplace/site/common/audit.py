"""Writing the audit log. `moderation/log.py` reads it."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.http import HttpRequest, HttpResponseBase

from marketplace.core.base.text import escape_controls
from marketplace.site.common.http import View, is_api
from marketplace.site.common.proxies import parse_address


class How(models.TextChoices):
    BROWSER = "browser", "Browser"
    TOKEN = "token", "Token"
    LOGIN = "login", "Terminal login"
    CI = "ci", "Trusted CI job"
    API = "api", "API, with no token"
    COMMAND = "command", "Operator's command"


class AuditRecord(models.Model):
    """Who did what, and how. Written in the transaction that did it, and never changed.

    Names are copied, so that a record outlives what it names. The keys decide who may read it, so
    that whoever takes a name next does not inherit its records.
    """

    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    action = models.CharField(max_length=32)
    subject = models.TextField(help_text="A handle, a version or a namespace.")
    detail = models.TextField(blank=True)

    user = models.ForeignKey("accounts.User", models.SET_NULL, null=True, related_name="+")
    username = models.TextField(blank=True)
    how = models.CharField(max_length=16, choices=How, blank=True)  # empty in the oldest records
    credential = models.TextField(blank=True, help_text="Which token, login or CI job.")
    address = models.TextField(blank=True)

    # What the subject is, or belongs to.
    account = models.ForeignKey("accounts.User", models.SET_NULL, null=True, related_name="+")
    account_name = models.TextField(blank=True)
    namespace = models.ForeignKey(
        "accounts.Namespace", models.SET_NULL, null=True, related_name="+"
    )
    namespace_name = models.TextField(blank=True)
    package = models.ForeignKey(
        "catalog.Package", models.SET_NULL, null=True, related_name="history"
    )
    handle = models.TextField(blank=True)

    class Meta:
        app_label = "moderation"  # migrations, tables and backups hold this label
        ordering = ["-pk"]
        # One for each filter, in the order that the log is read.
        indexes = [
            models.Index(fields=[column, "created_at"], name=f"audit_{column}")
            for column in ("action", "username", "account_name", "namespace_name", "handle")
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def who(self) -> str:
        """No name can be mistaken for these words, since a name has no space."""
        nobody = {How.COMMAND.value: "the operator", How.CI.value: "a CI job"}
        return self.username or nobody.get(self.how, "no account")


@dataclass
class _Origin:
    how: How
    address: str = ""
    credential: str = ""


_origin: ContextVar[_Origin | None] = ContextVar("origin", default=None)


def note_origin(get_response: View) -> View:
    """Middleware that tells `record` which request it is in. It follows `trusted_proxies`."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        how = How.API if is_api(request) else How.BROWSER
        earlier = _origin.set(_Origin(how, request.META.get("REMOTE_ADDR", "")))
        try:
            return get_response(request)
        finally:
            _origin.reset(earlier)

    return middleware


def note_credential(how: How, credential: str) -> None:
    """Say what proved this request's caller, by its name and never its secret."""
    if origin := _origin.get():
        origin.how, origin.credential = how, credential


def record(
    user: models.Model | None,
    action: str,
    subject: models.Model,
    detail: str = "",
    package: models.Model | None = None,
    *,
    account: models.Model | None = None,
) -> None:
    """The package, namespace and account are the subject, or its `package`, `namespace` and
    `user`. Name a package or an account where the subject does not."""
    origin = _origin.get() or _Origin(How.COMMAND)
    package = package or _part(subject, "package")
    namespace = _part(package or subject, "namespace")
    account = account or _part(subject, "user")
    AuditRecord.objects.create(
        action=action,
        subject=escape_controls(str(subject)),
        detail=escape_controls(detail),
        user_id=user.pk if user else None,
        username=str(user or ""),
        how=origin.how,
        credential=escape_controls(origin.credential),
        address=str(parse_address(origin.address) or ""),
        account_id=account.pk if account else None,
        account_name=str(account or ""),
        namespace_id=namespace.pk if namespace else None,
        namespace_name=str(namespace or ""),
        package_id=package.pk if package else None,
        handle=getattr(package or subject, "handle", ""),
    )


def _part(subject: models.Model, model_name: str) -> Any:
    """By name, since those models lie in the layers above."""
    return subject if subject._meta.model_name == model_name else getattr(subject, model_name, None)
