"""The first files of a project or a deck."""

import re
from pathlib import Path

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import quoted
from marketplace.core.decks import names

_PROJECT = """\
[package]
name = "{name}"
version = "0.1.0"
"""
_TO_PUBLISH = """\
description = ""
license = "{licence}"
keywords = []
# What the code needs from its host: any of "net", "exec" and "sql".
capabilities = []

[package.urls]
# Where this file can be read. Publishing needs it.
deck = ""
"""
_MODULE = """\
/**
 * What `import "{name}/";` loads.
 *
 * @module {deck}
 */

/**
 * Double a number.
 *
 * @param n {{int}} the number
 * @return {{int}} twice as much
 */
export func twice(n as int) {{
    return $n * 2;
}}
"""
_TEST = """\
use testing;

func testTwice() {
    testing.assertEqual(twice(21), 42);
}
"""


def project_name(folder: Path) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower())[:64].strip("-") or "project"


def new_manifest(name: str, licence: str = "") -> bytes:
    scoped = name.startswith("@")
    if scoped and (problem := names.name_problem(name)):
        raise Failure(f"{quoted(name)} {problem}.")
    if not scoped and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}", name):
        raise Failure(
            f'{quoted(name)} is not a name. Write "@scope/deck" for a deck, or use letters, '
            'digits, ".", "_" and "-" for a project.'
        )
    fields = _PROJECT.format(name=names.fold(name) if scoped else name)
    if scoped:
        fields += _TO_PUBLISH.format(licence=licence)
    elif licence:
        fields += f'license = "{licence}"\n'
    return f"{fields}\n[decks]\n".encode()


def new_sources(name: str) -> FileSet:
    """A deck gets its module and a test of it. A project gets none."""
    if not name.startswith("@"):
        return {}
    deck = names.split(name)[1]
    return {
        f"src/{deck}.j": File(_MODULE.format(name=names.fold(name), deck=deck).encode()),
        f"src/{deck}_test.j": File(_TEST.encode()),
    }
