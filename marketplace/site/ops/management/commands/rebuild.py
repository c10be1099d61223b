from typing import Any

from django.core.management.base import BaseCommand

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.text import escape_controls
from marketplace.core.check import check_upload
from marketplace.core.workflows.check import derived_again
from marketplace.site.catalog.decks import derive_from_closure
from marketplace.site.catalog.dependencies import store_derived
from marketplace.site.catalog.models import Version
from marketplace.site.common.database import migrate
from marketplace.site.common.revision import Revision
from marketplace.site.publishing.pipeline import DERIVED_FIELDS, derive
from marketplace.site.search import index

PROGRESS_EVERY = 1_000


class Command(BaseCommand):
    help = "Redo all that is derived from stored files: READMEs, analyses, pictures, the index."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        version_ids = list(Version.objects.order_by("-pk").values_list("pk", flat=True))
        for done, version_id in enumerate(version_ids, 1):
            self.rebuild(Version.objects.select_related("package").get(pk=version_id))
            if done % PROGRESS_EVERY == 0:
                self.stderr.write(f"{done:,} of {len(version_ids):,} versions", str)
        index.rebuild()
        self.stdout.write(f"Rebuilt {len(version_ids):,} versions and the search index.")

    def rebuild(self, version: Version) -> None:
        resolved_at = Revision.current().number
        check = check_upload if version.package.kind == "deck" else derived_again
        try:
            derive(version, check(version.file_set()))
        except InvalidPackage as refusal:
            self.stderr.write(
                escape_controls(f"{version} fails today's checks, and is kept:\n{refusal}")
            )
            if version.package.kind == "deck":
                derive_from_closure(version)
        store_derived(version, DERIVED_FIELDS, resolved_at)
