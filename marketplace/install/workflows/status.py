"""How an installed workflow compares with its registry: outdated, yanked, blocked or gone."""

from dataclasses import dataclass, replace
from typing import Literal

from marketplace.core.base.findings import Failure
from marketplace.core.base.status import UNCHECKED, Status
from marketplace.core.base.versions import precedence
from marketplace.install.client.registry import Refused
from marketplace.install.policy import Policy
from marketplace.install.workflows import repositories
from marketplace.install.workflows.lockfile import Installed
from marketplace.install.workflows.releases import Release, fetch_if_there, fetch_release


@dataclass(frozen=True)
class UpdateStatus:
    state: Literal["ok", "yanked", "blocked", "gone", "unknown"]  # unknown: no registry answered
    status: Status
    wanted: str | None = None  # what `update` would move to
    latest: str | None = None

    @property
    def is_outdated(self) -> bool:
        return bool({self.wanted, self.latest} - {self.status.version, None})


def update_status(handle: str, installed: Installed, policy: Policy) -> UpdateStatus:
    for breach in policy.source_breaches(handle, installed.registry):
        raise Failure(breach.message)
    if installed.commit:
        tip = repositories.wanted_version(handle, installed)
        return UpdateStatus("ok", Status(handle, installed.version), tip, tip)
    try:
        current = fetch_release(installed.registry, handle, installed.version)
    except Refused as refusal:
        if refusal.status not in (404, 410):
            raise
        return _withdrawn(handle, installed, policy, blocked=refusal.status == 410)
    wanted, latest = (
        best if best and is_better(best, current, policy) else current.version
        for best in _offered(current, installed, policy)
    )
    return UpdateStatus("yanked" if current.status.yanked else "ok", current.status, wanted, latest)


def status_warnings(handle: str, installed: Installed, policy: Policy) -> list[str]:
    """Asks the registry. One that cannot answer is itself only a warning."""
    if installed.commit:
        return []  # git neither yanks nor blocks
    try:
        return update_status(handle, installed, policy).status.warnings
    except Failure as failure:
        return [f"{UNCHECKED} {failure}"]


def is_better(version: str, current: Release, policy: Policy) -> bool:
    """A higher version is better, and so is any where the current one is yanked or not allowed."""
    is_unwanted = current.status.yanked or bool(policy.approval_breaches(current.status))
    return precedence(version) > precedence(current.version) or is_unwanted


def _offered(release: Release, installed: Installed, policy: Policy) -> list[str | None]:
    """The best version in the installed range, and the best of all."""
    return [release.best(wanted, policy.approved_only) for wanted in (installed.range, None)]


def _withdrawn(handle: str, installed: Installed, policy: Policy, blocked: bool) -> UpdateStatus:
    """The registry no longer gives the installed version, so its latest speaks for the package."""
    state: Literal["blocked", "gone"] = "blocked" if blocked else "gone"
    status = Status(handle, installed.version, blocked=blocked)
    latest = fetch_if_there(installed.registry, handle, None)
    if latest is None:
        return UpdateStatus(state, status)
    status = replace(
        status, deprecation=latest.status.deprecation, successor=latest.status.successor
    )
    return UpdateStatus(state, status, *_offered(latest, installed, policy))
