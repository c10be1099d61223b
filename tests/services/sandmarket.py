"""The real `sandmarket` command, and the servers that it runs."""

import subprocess
import sys
from pathlib import Path

from tests.services.environment import new_user_environment
from tests.services.server import PATIENCE, Server, free_port, status_of

SANDMARKET = Path(sys.executable).with_name("sandmarket")
MIGRATE = "from marketplace.site.common.database import migrate; migrate()"  # as `serve` does


def run(command, cwd, env):
    """Run a command with no terminal; the result has `returncode`, `stdout` and `stderr`."""
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding=env.get("PYTHONIOENCODING", "utf-8"),
        timeout=PATIENCE,
    )


class Site(Server):
    """`sandmarket serve` on a free port, with its data in `folder`."""

    def __init__(self, folder, *arguments, program=SANDMARKET, **env):
        self.program = program
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        env = new_user_environment(folder) | {"SANDMARKET_DATA": str(folder / "data")} | env
        super().__init__([program, "serve", "--port", str(self.port), *arguments], folder, env)

    def is_ready(self):
        status = status_of(self.port, "/healthz")
        assert status != 500, self.log  # waiting would not mend it
        return status == 200

    def manage(self, *arguments):
        """Run `sandmarket manage` on this site's data, and return what it printed."""
        result = run([self.program, "manage", *arguments], self.folder, self.env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


class Worker(Server):
    """A Celery worker with the prefork pool, for a site that has a REDIS_URL."""

    def __init__(self, folder, site):
        celery = [sys.executable, "-m", "celery", "--app=marketplace.celery"]
        options = ["--pool=prefork", "--concurrency=1", "--loglevel=INFO", "--without-mingle"]
        super().__init__([*celery, "worker", *options], folder, site.env)

    def is_ready(self):
        return " ready." in self.log
