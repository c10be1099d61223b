"""A package's JSON over HTTP, under wrk, against Verdaccio. Each side is one process.

Verdaccio's package carries the same manifest, analysis and list of files as ours.
"""

# mypy: allow-untyped-calls

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.harness.catalogue import EXAMPLE
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare
from benchmarks.harness.verdaccio import verdaccio
from marketplace.core.check import check_folder
from tests.services.programs import require
from tests.services.sandmarket import Site

CONNECTIONS, SECONDS, ROUNDS = 16, 2, 5
# No two requests have the same address, so no cache has the answer.
UNCACHED = """
local count = 0
request = function()
  count = count + 1
  return wrk.format(nil, wrk.path .. "?uncached=" .. os.time() .. "-" .. count)
end
"""


def run(seed: int) -> Iterator[Row]:
    checked = check_folder(EXAMPLE)
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site, verdaccio() as peer:
        site.manage("import_packages", "--author", "acme", EXAMPLE)
        ours = f"{site.url}/api/v1/workflows/acme/{checked.slug}"
        record = httpx.get(ours, trust_env=False).raise_for_status().json()
        manifest = {"name": checked.slug, "version": checked.version, "sandmarket": record}
        peer.publish(manifest, checked.files)
        script = Path(folder, "uncached.lua")
        script.write_text(UNCACHED)
        sides = {
            "cached": _wrk(ours),
            "uncached": _wrk(ours, "--script", str(script)),
            "peer": _wrk(f"{peer.url}/{checked.slug}"),
        }
        medians = compare(sides, range(ROUNDS), warm_up=[0, 1])
    for side, target in (("cached", 3), ("uncached", 1)):
        work = f"A package's JSON, {side}: 1,000 requests"
        yield Row(work, peer.name, medians[side], medians["peer"], target)


def _wrk(url: str, *options: str) -> Side[int]:
    load = ["--threads", "1", "--connections", str(CONNECTIONS), "--duration", f"{SECONDS}s"]
    command = [require("wrk"), *load, *options, url]

    def side(_: int) -> float:
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        [per_second] = re.findall(r"Requests/sec:\s*([\d.]+)", report)
        return 1000 * 1000 / float(per_second)

    return side
