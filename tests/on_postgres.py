"""`python -m tests.on_postgres [PYTEST ARGUMENTS]` runs the database tests on PostgreSQL."""

import os
import subprocess
import sys

import pytest

from tests.services.postgres import running_postgres

# What could differ between the databases. Paths given as arguments take the place of these.
DEPENDS_ON_THE_DATABASE = (
    # Locks, races and constraints
    "site/accounts/test_device_flow.py",
    "site/accounts/test_ending_credentials.py",
    "site/accounts/test_namespaces.py",
    "site/accounts/test_rates.py",
    "site/common/test_submissions.py",
    "site/popularity",
    "site/publishing/test_pipeline.py",
    "site/publishing/test_storage.py",
    "site/publishing/test_uploads.py",
    "site/publishing/trusted/test_id_tokens.py",
    # Migrations, backups and checks of what is stored
    "site/catalog",
    "site/moderation/test_log.py",
    "site/ops",
    # Plain SQL, JSON fields and binary columns
    "site/api",
    "site/artwork",
    "site/common/test_caching.py",
    "site/private/test_cached.py",
    "site/search/test_approved.py",
    "site/search/test_engine.py",
    "site/search/test_indexed_meaning.py",
    "site/search/test_meaning.py",
    "site/search/test_passages.py",
    # Input that PostgreSQL refuses: NUL, text that is too long, numbers that are too large
    "site/accounts/test_company.py",
    "site/accounts/test_guards.py",
    "site/accounts/test_tokens.py",
    "site/indexing",
    "site/moderation/test_approval.py",
    "site/moderation/test_standing.py",
    "site/publishing/test_import_packages.py",
    "site/publishing/test_openapi.py",
    "site/publishing/trusted/test_trusts_page.py",
    # One pass over the pages, and over every write
    "site/moderation/test_every_write.py",
    "site/pages/accounts/test_sign_in.py",
    "site/pages/package/test_files.py",
    "site/pages/package/test_package_page.py",
    "site/pages/test_crawlers.py",
    "site/pages/test_indexed.py",
    "site/pages/test_site.py",
)


def main():
    try:
        with running_postgres() as server:
            env = os.environ | {"TEST_DATABASE_URL": server.url}
            # The database goes with its server. Dropping it first would wait for the threads of
            # `live_server`, whose clients keep their connections alive, and then fail.
            command = [sys.executable, "-m", "pytest", "--reuse-db", *sys.argv[1:]]
            paths = " ".join(f"tests/{path}" for path in DEPENDS_ON_THE_DATABASE)
            command += ["--override-ini", f"testpaths={paths}"]
            return subprocess.call(command, env=env)
    except pytest.skip.Exception as missing:
        print(f"Skipped the tests on PostgreSQL: {missing}")
        return 0


if __name__ == "__main__":
    sys.exit(main())
