"""Whether a package is blocked, yanked, deprecated or approved, in every surface's words."""

from collections.abc import Iterable
from dataclasses import dataclass

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls, shortened

UNCHECKED = "Blocks, yanks and deprecations may be missing."

# A registry's text is not trusted to be short.
_REASON_CHARACTERS = 500
_HANDLE_CHARACTERS = 200


@dataclass(frozen=True)
class Notice:
    state: str  # "blocked", "yanked", "deprecated" or "superseded"
    statement: str
    successor: str = ""  # kept apart, so that a page can link to it

    def __str__(self) -> str:
        return f"{self.statement} {self.successor}." if self.successor else self.statement


@dataclass(frozen=True)
class Status:
    """The status of one version, or of the package alone where `version` is empty."""

    handle: str
    version: str = ""
    blocked: bool = False
    yanked: bool = False
    yank_reason: str | None = None
    deprecation: str | None = None
    successor: str | None = None
    approved: bool = False
    last_approved: str = ""  # of the package's versions; see `last_approved`

    @property
    def notices(self) -> list[Notice]:
        """The most serious first."""
        return [*self.version_notices, *self.package_notices]

    @property
    def version_notices(self) -> list[Notice]:
        subject = f"{self.handle} {self.version}".strip()
        if self.blocked:
            return [Notice("blocked", f"{subject} was blocked by a moderator.")]
        if self.yanked:
            statement = f"{subject} was yanked by its author"
            return [Notice("yanked", _because(statement, self.yank_reason))]
        return []

    @property
    def package_notices(self) -> list[Notice]:
        successor = shortened(escape_controls(self.successor or ""), _HANDLE_CHARACTERS)
        if self.deprecation:
            statement = _because(f"{self.handle} is deprecated", self.deprecation)
            lead = " Its successor is" if successor else ""
            return [Notice("deprecated", statement + lead, successor)]
        if successor:  # another Jennifer registry may name one without deprecating the deck
            return [Notice("superseded", f"{self.handle} has a successor:", successor)]
        return []

    @property
    def warnings(self) -> list[str]:
        return [str(notice) for notice in self.notices]

    @property
    def states(self) -> list[str]:
        return [notice.state for notice in self.notices]

    @property
    def approval(self) -> str:
        """A sentence, or nothing where the package has no approved version to speak of."""
        if self.blocked or not self.version:
            return ""
        if self.approved:
            return f"{self.handle} {self.version} is approved."
        if not self.last_approved:
            return ""
        last = shortened(escape_controls(self.last_approved), versions.MAX_CHARACTERS)
        return f"{self.handle} {self.version} is not approved. The last approved version is {last}."

    @property
    def labels(self) -> list[str]:
        """Its states, which are all warnings, and then its approval."""
        return [*self.states, "approved"] if self.approved and not self.blocked else self.states

    def marked(self, title: str) -> str:
        """For places with no room for a sentence: `Demo (yanked, deprecated)`."""
        return f"{title} ({', '.join(self.labels)})" if self.labels else title


def last_approved(approved: Iterable[str], yanked: Iterable[str] = ()) -> str:
    """The approved version to recommend, if any. A yanked one keeps its mark, but is not it."""
    return versions.latest(set(approved).difference(yanked)) or ""


def _because(statement: str, reason: str | None) -> str:
    reason = shortened(escape_controls(" ".join((reason or "").split())), _REASON_CHARACTERS)
    sentence = f"{statement}: {reason}" if reason else statement
    return sentence if sentence.endswith((".", "!", "?", "…")) else f"{sentence}."
