"""The files of a workflow that is near the limits on code, size and number of files."""

import random

from marketplace.core.base import limits
from tests.builders import workflow_files

MODULES, HELPERS = 100, 65  # about 1.8 MiB of code
ASSETS = 880

_HELPER = """
export class Queue{n} {{
  private items: string[] = [];
  add(item: string): number {{ return this.items.push(item.trim()); }}
}}
export function tidy{n}(lines: string[]): string {{
  const kept = lines.filter((line) => line.length > {n}).map((line) => line.trim());
  return kept.join("\\n");
}}
"""


def code_files(modules: int, **manifest: object) -> dict[str, str]:
    """An entrypoint, and the modules of plain classes and helpers that it imports."""
    module = "".join(_HELPER.format(n=n) for n in range(HELPERS))
    imports = "".join(f'import "./lib/m{n}.ts";\n' for n in range(modules))
    main = workflow_files(None, **manifest)[".sandcastle/main.ts"].text
    library = {f".sandcastle/lib/m{n}.ts": f"// {n}\n{module}" for n in range(modules)}
    return {".sandcastle/main.ts": imports + main} | library


def largest_files(seed: int, **manifest: object) -> dict[str, str | bytes]:
    """9 MiB packed and 48 MiB unpacked. No two seeds share an asset.

    The entrypoint does what these fields of the `manifest` declare.
    """
    noise = random.Random(seed)
    files: dict[str, str | bytes] = {**code_files(MODULES, **manifest)}
    for n in range(ASSETS):
        asset = bytes(43 * limits.KIB) + noise.randbytes(10 * limits.KIB)
        files[f".sandcastle/assets/{n}.bin"] = asset
    return files
