"""Writes `stock_lines.json` from Sandcastle's npm packages. Only hashes of their lines are kept.

Give it every release that the file lists under "releases", and the new one:

    npm pack @ai-hero/sandcastle@0.12.0 @ai-hero/sandcastle@0.13.0 …
    python -m marketplace.core.workflows.traits.hash_templates ai-hero-sandcastle-*.tgz
"""

import json
import re
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from marketplace.core.workflows.analysis.parsing.syntax import unescape
from marketplace.core.workflows.traits.template import DATA, MAIN, line_hashes

_TEMPLATE_FILE = re.compile(r"package/dist/templates/([\w-]+)/([\w-]+\.(?:md|m?ts))")
_SCAFFOLDERS = ("package/dist/main.js", "package/dist/InitService.js")
_LITERAL = r"""(?:`((?:[^`\\]|\\.)*)`|"([^"]*)")"""
_TRACKER_COMMAND = re.compile(rf"\b(\w+_TASKS?_COMMAND): {_LITERAL}")
_IMAGE_TEXT = re.compile(rf"\b(\w+_(?:DOCKERFILE|TOOLS)) = {_LITERAL}", re.S)


def main(archives: list[str]) -> None:
    packages = sorted(map(_read, archives), key=_version)
    templates: dict[str, dict[str, dict[str, int]]] = {}
    image: dict[str, int] = {}
    for index, files in enumerate(packages):
        scaffolder = "\n".join(files.get(path, "") for path in _SCAFFOLDERS)
        commands = list(_constants(_TRACKER_COMMAND, scaffolder))
        for _, text in _constants(_IMAGE_TEXT, scaffolder):
            image |= dict.fromkeys(line_hashes(text), 0)
        for path, text in files.items():
            if match := _TEMPLATE_FILE.fullmatch(path):
                name = MAIN if match[2].startswith("main.") else match[2]
                masks = templates.setdefault(match[1], {}).setdefault(name, {})
                for line, is_fixed in _lines(text, commands):
                    masks[line] = masks.get(line, 0) | is_fixed << index
    data = {
        "releases": [".".join(map(str, _version(files))) for files in packages],
        "image": _entries(image),
        "templates": {
            template: {name: _entries(masks) for name, masks in files.items()}
            for template, files in templates.items()
        },
    }
    DATA.write_text(json.dumps(data, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def _read(archive: str) -> dict[str, str]:
    with tarfile.open(Path(archive)) as tar:
        opened = ((member.name, tar.extractfile(member)) for member in tar)
        return {name: file.read().decode(errors="replace") for name, file in opened if file}


def _version(files: dict[str, str]) -> list[int]:
    return [int(part) for part in json.loads(files["package/package.json"])["version"].split(".")]


def _constants(pattern: re.Pattern[str], source: str) -> Iterator[tuple[str, str]]:
    return ((match[1], unescape(match[2] or match[3] or "")) for match in pattern.finditer(source))


def _lines(text: str, commands: list[tuple[str, str]]) -> Iterator[tuple[str, bool]]:
    """Each line's hash, and whether it is the same for every issue tracker."""
    for line in text.splitlines():
        filled = [line.replace(f"{{{{{key}}}}}", it) for key, it in commands if key in line]
        for variant in filled or [line]:
            yield from ((found, not filled) for found in line_hashes(variant))


def _entries(masks: dict[str, int]) -> str:
    return " ".join(f"{line}:{mask:x}" for line, mask in sorted(masks.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
