"""GitHub Actions and GitLab CI: where their ID tokens come from, and what the claims mean.

`sub` is never read, since both services let its form change.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import quote, urlsplit

from django.conf import settings
from django.core.exceptions import PermissionDenied

from marketplace.core.base import wire
from marketplace.site.accounts import issuers
from marketplace.site.accounts.github import api_url


@dataclass(frozen=True)
class Job:
    """A running job, as its verified claims describe it."""

    issuer: str
    repository_id: str
    owner_id: str
    environment: str
    provenance: wire.Provenance


@dataclass(frozen=True)
class Service(ABC):
    key: ClassVar[str]  # as the Jennifer protocol names it
    name: ClassVar[str]
    repository_pattern: ClassVar[str]

    url: str
    issuer: str

    @abstractmethod
    def job(self, claims: dict[str, Any]) -> Job:
        """Raises `wire.SchemaError`, or `PermissionDenied` for a job that may never publish."""

    @abstractmethod
    def workflow_path(self, typed: str) -> str:
        """The path that an owner means. Empty where it cannot be a workflow's."""

    @abstractmethod
    def public_ids(self, repository: str) -> tuple[int, int] | None:
        """The ids of a repository and of its owner, if anyone may see them."""


@dataclass
class _GitHubClaims:
    repository: str
    repository_id: str
    repository_owner_id: str
    workflow_ref: str
    event_name: str
    ref: str
    sha: str
    run_id: str
    run_attempt: str = "1"
    environment: str | None = None


class GitHubActions(Service):
    key = "github-actions"
    name = "GitHub Actions"
    repository_pattern = r"\w[\w-]*/(?!\.+$)[\w.-]+"

    def job(self, claims: dict[str, Any]) -> Job:
        said = wire.convert(claims, _GitHubClaims)
        # These two run with the repository's identity, on input that a fork's author chose.
        is_unsafe = said.event_name in ("pull_request_target", "workflow_run")
        if is_unsafe or said.ref.startswith("refs/pull/"):
            raise _unsafe_event(said.event_name)
        page = f"{self.url}/{quote(said.repository)}"
        provenance = wire.Provenance(
            service=self.name,
            repository=said.repository,
            repositoryUrl=page,
            workflow=_workflow(said.workflow_ref, [f"{said.repository}/"], [said.ref, said.sha]),
            ref=said.ref,
            commit=said.sha,
            commitUrl=f"{page}/commit/{quote(said.sha)}",
            run=said.run_id,
            runUrl=f"{page}/actions/runs/{quote(said.run_id)}/attempts/{quote(said.run_attempt)}",
        )
        ids = said.repository_id, said.repository_owner_id
        return Job(self.issuer, *ids, said.environment or "", provenance)

    def workflow_path(self, typed: str) -> str:
        folder = ".github/workflows/"
        name = typed.removeprefix(folder)
        return folder + name if name.endswith((".yml", ".yaml")) and "/" not in name else ""

    def public_ids(self, repository: str) -> tuple[int, int] | None:
        return _public_ids(f"{api_url()}/repos/{repository}", "owner")


@dataclass
class _GitLabClaims:
    project_path: str
    project_id: str
    namespace_id: str
    pipeline_id: str
    pipeline_source: str
    ref_path: str
    sha: str
    ci_config_ref_uri: str | None = None  # None where the pipeline is defined outside the project
    environment: str | None = None


class GitLabCI(Service):
    key = "gitlab-ci"
    name = "GitLab CI"
    repository_pattern = r"\w[\w.-]*(/\.?\w[\w.-]*)+"

    def job(self, claims: dict[str, Any]) -> Job:
        said = wire.convert(claims, _GitLabClaims)
        # A fork's code can run in the parent project, and older GitLabs then name the parent.
        if said.pipeline_source in ("merge_request_event", "external_pull_request_event"):
            raise _unsafe_event(said.pipeline_source)
        site, page = urlsplit(self.url), f"{self.url}/{quote(said.project_path)}"
        starts = [f"{site.netloc}{path}/{said.project_path}//" for path in (site.path, "")]
        provenance = wire.Provenance(
            service=self.name,
            repository=said.project_path,
            repositoryUrl=page,
            workflow=_workflow(said.ci_config_ref_uri or "", starts, [said.ref_path, said.sha]),
            ref=said.ref_path,
            commit=said.sha,
            commitUrl=f"{page}/-/commit/{quote(said.sha)}",
            run=said.pipeline_id,
            runUrl=f"{page}/-/pipelines/{quote(said.pipeline_id)}",
        )
        ids = said.project_id, said.namespace_id
        return Job(self.issuer, *ids, said.environment or "", provenance)

    def workflow_path(self, typed: str) -> str:
        return typed or ".gitlab-ci.yml"

    def public_ids(self, repository: str) -> tuple[int, int] | None:
        return _public_ids(f"{self.url}/api/v4/projects/{quote(repository, safe='')}", "namespace")


def services() -> list[Service]:
    """Those that the operator accepts. No other issuer is ever asked for keys.

    There are none without SITE_URL, which is the audience. The Host header would not do: a
    visitor could then name another site, and use a token that was made for it.
    """
    configured = [
        GitHubActions(settings.GITHUB_URL, settings.GITHUB_ACTIONS_ISSUER or _github_issuer()),
        GitLabCI(settings.GITLAB_URL, settings.GITLAB_URL),
    ]
    return [it for it in configured if settings.SITE_URL and it.issuer.lower() != "off"]


def service_of(issuer: object) -> Service | None:
    return next((service for service in services() if service.issuer == issuer), None)


def _github_issuer() -> str:
    host = urlsplit(settings.GITHUB_URL).netloc
    if host == "github.com":
        return "https://token.actions.githubusercontent.com"
    if host.endswith(".ghe.com"):
        return f"https://token.actions.{host}"
    return f"{settings.GITHUB_URL}/_services/token"


def _workflow(reference: str, starts: list[str], refs: list[str]) -> str:
    """The path in `START PATH@REF`. Paths and refs may hold `@`, so both ends must be known."""
    for start in starts:
        for ref in refs:
            if reference.startswith(start) and reference.endswith(f"@{ref}"):
                return reference.removeprefix(start).removesuffix(f"@{ref}")
    raise PermissionDenied("This job's workflow is not a file of its own repository and ref.")


def _unsafe_event(event: str) -> PermissionDenied:
    return PermissionDenied(
        f"A job started by {event} cannot publish, since it may run code that nobody has merged. "
        "Publish on a push, a tag or a release."
    )


def _public_ids(url: str, owner_key: str) -> tuple[int, int] | None:
    """Asks with no token, so that nobody learns of a private repository through the site.

    A redirect counts as no answer: it leads from a repository's former name.
    """
    try:
        found = issuers.read_json(url)
        return wire.convert([found["id"], found[owner_key]["id"]], tuple[int, int])
    except (issuers.Unreachable, wire.SchemaError, LookupError, TypeError):
        return None
