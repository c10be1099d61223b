"""The files in `.sandcastle/` that git must ignore: keys, and what a run leaves behind."""

from pathlib import Path

from marketplace.core.base.files import File
from marketplace.core.base.gitignore import ignored_paths, match_rules
from marketplace.core.workflows.layout import FOLDER, WRITTEN_BY_RUNS

GITIGNORE = f"{FOLDER}/.gitignore"
RULES = (".env", ".env.*", "!.env.example", *(f"/{name}/" for name in WRITTEN_BY_RUNS))

_EXAMPLE = f"{FOLDER}/.env.example"
_SAMPLES = [f"{FOLDER}/{name}" for name in (".env", ".env.local", ".env.0-any")]
_SAMPLES += [f"{FOLDER}/{name}/" for name in WRITTEN_BY_RUNS]


def is_private(path: str) -> bool:
    name = path.removeprefix(f"{FOLDER}/").partition("/")[0]
    return name in WRITTEN_BY_RUNS or (f"{name}.".startswith(".env.") and name != ".env.example")


def private_paths(root: Path) -> list[str]:
    found = (f"{FOLDER}/{entry.name}" for entry in root.glob(f"{FOLDER}/*"))
    return sorted(filter(is_private, found))


def hides_private_files(gitignore: File | None) -> bool:
    """Whether this .gitignore alone hides the private files, as it must in any clone."""
    if gitignore is None:
        return False
    lines = (line.removesuffix("\r") for line in gitignore.text.split("\n"))
    rules = [line for line in lines if line and not line.startswith("#")]
    if tuple(rules[-len(RULES) :]) == RULES:  # the last rule that matches decides
        return True
    # An exception may admit a name that no sample has, such as .env.production.
    if any(rule.startswith("!") and rule.strip() not in RULES for rule in rules):
        return False
    said = match_rules({GITIGNORE: gitignore}, _SAMPLES)
    return all(said.get(path) for path in _SAMPLES)


def gitignore_with_rules(root: Path, current: File | None) -> str | None:
    """An author's .gitignore with the rules added, if git can see a private file of theirs.

    The rules also bring back an `.env.example` that git ignores, or no commit would hold it.
    """
    present, text = private_paths(root), current.text if current else ""
    ignored = ignored_paths(root, [*present, _EXAMPLE, FOLDER])
    hides_example = ignored & {_EXAMPLE, FOLDER} == {_EXAMPLE} and (root / _EXAMPLE).is_file()
    if not hides_example and (ignored >= set(present) or hides_private_files(current)):
        return None
    ending = "\r\n" if "\r\n" in text else "\n"
    rules = "".join(rule + ending for rule in RULES)
    return text + (ending if text and not text.endswith("\n") else "") + rules
