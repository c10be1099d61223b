"""Keeps a scratch catalogue the same as one folder."""

import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.findings import Finding, InvalidPackage
from marketplace.core.check import check_source
from marketplace.site.accounts.models import Namespace
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common.revision import Revision, new_epoch
from marketplace.site.ops.preview.watching import WatchedFolder
from marketplace.site.publishing.pipeline import publish

AUTHOR = "you"


@dataclass(frozen=True)
class State:
    findings: tuple[Finding, ...]
    fingerprint: str  # changes with anything that the page would show
    url: str = ""  # empty while the folder has errors


class Mirror:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._watched: WatchedFolder | None = None
        self.state = self._published = State((), "")
        self._lock = threading.Lock()

    def refresh(self) -> State:
        with self._lock:
            if self._watched is None or self._watched.has_changed():
                watched = WatchedFolder(self._folder)
                self.state = self._check(watched)
                self._watched = watched
            return self.state

    def _check(self, source: WatchedFolder) -> State:
        try:
            checked = check_source(source)
        except InvalidPackage as refusal:
            return State(tuple(refusal.findings), _digest(refusal.findings))
        files = [(path, file.sha256, file.executable) for path, file in checked.files.items()]
        fingerprint = _digest((files, checked.warnings))
        if fingerprint != self._published.fingerprint:
            self._published = State(checked.warnings, fingerprint, _replace_catalogue(checked))
        return self._published


@transaction.atomic
def _replace_catalogue(checked: CheckedPackage) -> str:
    Package.objects.update(latest=None)
    Version.objects.all().delete()
    Package.objects.all().delete()
    Revision.objects.update(epoch=new_epoch())  # another history, so the search index starts over
    namespace, _ = Namespace.objects.get_or_create(name=checked.namespace or AUTHOR)
    return publish(checked, namespace).package.get_absolute_url()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
