"""`manage index_repositories` against cloning and inspecting each repository in turn."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness.report import Row
from marketplace.core.base.files import File
from marketplace.core.check import check_folder
from tests.services.environment import new_user_environment
from tests.services.forge import Forge

EXAMPLES = Path(__file__).parent.parent / "examples" / "workflows"
SANDMARKET = Path(sys.executable).with_name("sandmarket")
REPOSITORIES, APPLICATION_FILES = 200, 30
TARGET, UNCHANGED_TARGET = 2, 10


def run(seed: int) -> Iterator[Row]:
    new_forge: Any = Forge  # test services have no types
    with tempfile.TemporaryDirectory() as scratch, new_forge(Path(scratch)) as forge:
        urls = list(_repositories(forge, random.Random(seed)))
        environment = new_user_environment(Path(scratch, "home")) | {
            "GITHUB_URL": forge.url,
            "SANDMARKET_DATA": f"{scratch}/data",
            "SSL_CERT_FILE": str(forge.certificate),
            "GIT_SSL_CAINFO": str(forge.certificate),
            "no_proxy": "127.0.0.1",
        }

        def timed(*command: str | Path) -> tuple[float, str]:
            start = time.perf_counter()
            output = subprocess.check_output(command, env=environment, text=True)
            return time.perf_counter() - start, output

        timed(SANDMARKET, "manage", "migrate")
        passes = [timed(SANDMARKET, "manage", "index_repositories", "org:acme") for _ in range(2)]
        assert all(output.endswith(f"\n{REPOSITORIES} indexed\n") for _, output in passes)
        theirs = 0.0
        for number, url in enumerate(urls):
            clone = Path(scratch, "clones", str(number))
            theirs += timed("git", "clone", "--quiet", "--depth", "1", url, clone)[0]
            theirs += timed(SANDMARKET, "inspect", "--json", clone)[0]
    work, peer = f"Indexing {REPOSITORIES} repositories", "git clone and inspect, with no drawing"
    yield Row(f"{work}, in all", peer, passes[0][0], theirs, TARGET, "s")
    yield Row(f"{work} again, unchanged", peer, passes[1][0], theirs, UNCHANGED_TARGET, "s")


def _repositories(forge: Any, chance: random.Random) -> Iterator[str]:
    examples = [check_folder(path.parent) for path in sorted(EXAMPLES.glob("*/workflow.json"))]
    for number in range(REPOSITORIES):
        example = chance.choice(examples)
        files = {path: example.files[path] for path in example.installed_paths}
        for part in range(APPLICATION_FILES):
            files[f"src/part-{part}.txt"] = File(chance.randbytes(2000).hex().encode())
        repository = forge.repository(f"acme/project-{number}")
        repository.commit(files)
        forge.register(f"acme/project-{number}")
        yield repository.url
