import argparse
import gc
import importlib
import pkgutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest

import benchmarks
from benchmarks.harness.elsewhere import set_up_django
from benchmarks.harness.report import Row, print_method, print_table


def main() -> int:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    known = [module.name for module in modules if not module.ispkg and module.name != "__main__"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    parser.add_argument("--seed", type=int, default=1, help="picks the generated inputs")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark is named {min(unknown)}; choose from {', '.join(known)}")

    with tempfile.TemporaryDirectory(prefix="sandmarket-benchmarks-") as scratch:
        set_up_django(Path(scratch))
        short = [name for name in options.names or known if not _run(name, options.seed)]
    print_method(options.seed)
    if short:
        print(f"SHORT: {', '.join(short)}")
    return 1 if short else 0


def _run(name: str, seed: int) -> bool:
    """Print a benchmark's table, and tell whether it reached its end and every target."""
    print(f"Running {name}", flush=True)
    gc.collect()
    gc.freeze()  # or its collections would walk all that earlier benchmarks left
    start = time.monotonic()
    rows: list[Row] = []
    try:
        rows.extend(importlib.import_module(f"benchmarks.{name}").run(seed))
    except (Exception, SystemExit, pytest.skip.Exception):  # a skip: some server is not installed
        traceback.print_exc()
        return False
    finally:
        print_table(rows)
    print(f"Ran {name} in {time.monotonic() - start:.0f} s", flush=True)
    return not any(row.falls_short for row in rows)


if __name__ == "__main__":
    sys.exit(main())
