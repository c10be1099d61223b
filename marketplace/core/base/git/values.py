"""The errors, limits and refs that pass between a `Remote` and its child process."""

from dataclasses import dataclass

from marketplace.core.base import limits
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import one_line


class GitError(Failure):
    """A repository cannot be read. The server reports it as a finding with this `code`."""

    def __init__(self, message: str, code: str = "repository-unreachable") -> None:
        super().__init__(one_line(message))
        self.code = code


@dataclass(frozen=True)
class GitLimits:
    """Limits for the whole life of one `Remote`. The defaults are the server's."""

    seconds: float = limits.GIT_SECONDS
    fetched_bytes: int = limits.GIT_FETCHED_BYTES
    memory_bytes: int = limits.GIT_MEMORY_BYTES
    # Of one call to `files`.
    files: int = limits.FILES
    file_bytes: int = limits.UNPACKED_BYTES


@dataclass(frozen=True)
class Refs:
    """Commit ids by short name. An annotated tag gives the commit that it points at."""

    head: str | None
    branches: dict[str, str]
    tags: dict[str, str]

    def split(self, page: str) -> tuple[str, str]:
        """The ref and the path in `feature/x/sub`, since either may hold slashes."""
        names = (name for name in (*self.branches, *self.tags) if f"{page}/".startswith(f"{name}/"))
        ref = max(names, key=len, default=page.partition("/")[0])
        return ref, page[len(ref) + 1 :]
