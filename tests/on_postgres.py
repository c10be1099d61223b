"""`python -m tests.on_postgres [PYTEST ARGUMENTS]` runs the database tests on PostgreSQL."""

import os
import subprocess
import sys

import pytest

from tests.services.postgres import running_postgres

# Their subject is the command line, git, a file's contents or the search index, and not how
# things are stored. Name one as an argument to run it all the same.
SAME_ON_EITHER = (
    "tests/browser",
    "tests/cli",
    "tests/core",
    "tests/install",
    "tests/site/moderation/test_status_everywhere.py",
    "tests/site/pages/exports/test_own_wheel.py",
    "tests/site/pages/exports/test_shadcn.py",
    "tests/site/pages/manual",
    "tests/site/pages/package/test_compare.py",
    "tests/site/pages/package/test_readme.py",
    "tests/site/publishing/test_repositories.py",
    "tests/site/search/test_folding.py",
    "tests/site/search/test_matching.py",
    "tests/test_one_answer.py",
)


def main():
    try:
        with running_postgres() as server:
            env = os.environ | {"TEST_DATABASE_URL": server.url}
            # The database goes with its server. Dropping it first would wait for the threads of
            # `live_server`, whose clients keep their connections alive, and then fail.
            command = [sys.executable, "-m", "pytest", "--reuse-db", *sys.argv[1:]]
            command += [f"--ignore={path}" for path in SAME_ON_EITHER]
            return subprocess.call(command, env=env)
    except pytest.skip.Exception as missing:
        print(f"Skipped the tests on PostgreSQL: {missing}")
        return 0


if __name__ == "__main__":
    sys.exit(main())
