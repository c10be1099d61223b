"""What two versions of a package do differently."""

from dataclasses import dataclass, field

from marketplace.catalog.models import Version
from marketplace.workflows import changes
from marketplace.workflows.summary import Action, Json
from marketplace.workflows.unread import CodeChange, code_change, entrypoint_of

# All that `compare` reads of a version.
COMPARED_FIELDS = ("package", "manifest", "analysis", "text_hashes")


@dataclass(frozen=True)
class Comparison:
    widens_access: bool
    sections: dict[str, list[changes.Change]]
    started: list[Action] = field(default_factory=list)
    stopped: list[Action] = field(default_factory=list)
    code: CodeChange | None = None


def compare(old: Version, new: Version) -> Comparison:
    return _decks(old, new) if new.package.kind == "deck" else _workflows(old, new)


def _workflows(old: Version, new: Version) -> Comparison:
    found = changes.compare(old.manifest, old.analysis, new.manifest, new.analysis)
    sections = {
        "npm packages": found.packages,
        "Agents": found.agents,
        "Environment": found.env,
        "Steps": found.nodes,
        "Arrows": found.edges,
        "Settings": found.settings,
    }
    entrypoint = entrypoint_of(old.manifest)
    code = code_change(new.manifest, new.analysis, old.text_hashes, new.text_hashes, entrypoint)
    return Comparison(found.widens_access, sections, found.started, found.stopped, code)


def _decks(old: Version, new: Version) -> Comparison:
    before, after = _deck_tables(old.manifest), _deck_tables(new.manifest)
    sections = {title: changes.between(before[title], after[title]) for title in after}
    # A new dependency is new code, with whatever capabilities it has or gains.
    access = (*sections["Capabilities"], *sections["Command"], *sections["Dependencies"])
    return Comparison(any(change.kind == "added" for change in access), sections)


def _deck_tables(manifest: Json) -> dict[str, dict[str, str]]:
    package = manifest["package"]
    return {
        "Capabilities": dict.fromkeys(package["capabilities"], ""),
        "Command": {package["bin"]: ""} if package["bin"] else {},
        "Dependencies": manifest["decks"],
        "Conflicts": manifest["conflicts"],
        "Engines": manifest["engines"],
    }
