"""`python -m tests.on_postgres [PYTEST ARGUMENTS]` runs the database tests on PostgreSQL."""

import os
import subprocess
import sys

import pytest

from tests.services.environment import keep_scratch_in_memory
from tests.services.postgres import running_postgres


def main():
    keep_scratch_in_memory()
    try:
        with running_postgres() as server:
            env = os.environ | {"TEST_DATABASE_URL": server.url}
            return subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=env)
    except pytest.skip.Exception as missing:
        print(f"Skipped the tests on PostgreSQL: {missing}")
        return 0


if __name__ == "__main__":
    sys.exit(main())
