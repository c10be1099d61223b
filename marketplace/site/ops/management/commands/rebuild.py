from typing import Any

from django.core.management.base import BaseCommand

from marketplace.core.base.text import escape_controls
from marketplace.site.artwork.store import redraw
from marketplace.site.catalog.derived import derive_again
from marketplace.site.catalog.models import Version
from marketplace.site.common.database import migrate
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
        if refusal := derive_again(version):
            message = f"{version} fails today's checks, and is kept:\n{refusal}"
            self.stderr.write(escape_controls(message))
        redraw(version)
