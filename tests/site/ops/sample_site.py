"""A small site with something of everything that users store.

`python -m tests.site.ops.sample_site` writes its backup to `backups/`, named for this release.
"""

import os
import subprocess
import sys
import tempfile
from importlib.metadata import version as release_of
from pathlib import Path

from tests.builders import workflow_files
from tests.deck_builders import deck_files
from tests.services.environment import use_scratch_settings

BACKUPS = Path(__file__).with_name("backups")

PASSWORD = "dunes at low tide"
TOKEN = "smk_" + "0" * 48
BINARY = bytes(range(256)) * 4
WORKFLOW = workflow_files(
    {".sandcastle/logo.bin": BINARY, ".sandcastle/README.md": "# 翻訳\r\n\nCafé ☕\n"}
)
DECK = deck_files()
PROVENANCE = {
    "service": "GitLab CI",
    "repository": "acme/x",
    "repositoryUrl": "https://forge.test/acme/x",
    "workflow": ".gitlab-ci.yml",
    "ref": "refs/tags/v1.0.0",
    "commit": "a" * 40,
    "commitUrl": "https://forge.test/acme/x/-/commit/" + "a" * 40,
    "run": "7",
    "runUrl": "https://forge.test/acme/x/-/jobs/7",
}


def fill():
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    from marketplace.core.check import check_upload
    from marketplace.site.accounts.operator import ensure_account
    from marketplace.site.accounts.roles import Role, set_role
    from marketplace.site.accounts.tokens import digest_of
    from marketplace.site.artwork.store import artwork_for
    from marketplace.site.moderation.approval import approve
    from marketplace.site.moderation.models import Report
    from marketplace.site.popularity.counting import set_starred
    from marketplace.site.publishing.models import Trust
    from marketplace.site.publishing.pipeline import publish

    user = ensure_account("acme")
    user.password = PBKDF2PasswordHasher().encode(PASSWORD, "a" * 22, iterations=1)
    user.save()
    user.tokens.create(name="Sample", digest=digest_of(TOKEN))
    for files in (WORKFLOW, DECK):
        version = publish(check_upload(files), user.namespaces.get(), publisher=user)
        artwork_for(version)
        set_starred(user, version.package, True)
    Report.objects.create(version=version, reporter=user, reason="other", details='"\\n"\n')

    user.tokens.create(name="Reader", digest=digest_of("reader"), read_only=True)
    trust = Trust.objects.create(namespace=user.namespaces.get(), maker=user, repository="acme/x")
    trust.job_tokens.create(digest="0", provenance=PROVENANCE, expires_at=trust.created_at)
    version.provenance = PROVENANCE
    version.save(update_fields=["provenance"])
    set_role(None, user, Role.REVIEWER, True)
    approve(user, version, "Read it all ☕")


def main():
    import django

    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_settings(Path(scratch))
        os.environ["DJANGO_SETTINGS_MODULE"] = "marketplace.settings"
        django.setup()

        from marketplace.site.common.database import migrate

        migrate()
        fill()
        path = BACKUPS / f"{release_of('sandmarket')}.backup"
        BACKUPS.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        subprocess.run([sys.executable, "manage.py", "backup", path], check=True)


if __name__ == "__main__":
    main()
