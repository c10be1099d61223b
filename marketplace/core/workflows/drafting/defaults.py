"""Defaults for what the code does not say exactly: the name, slug, description and the like."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo

from marketplace.core.base.paths import path_problem
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.drafting.listing import draft_listing, script_name

# The host and the path of an https or ssh address, without any user name or password.
_REMOTE = re.compile(
    r"(?:(?:https|ssh)://(?:[^/]*@)?|git@)([\w.-]+\.\w+)[:/]([A-Za-z][\w./-]*)", re.A
)


def suggested_identity(root: Path, analysis: Analysis) -> dict[str, Any]:
    remote, directory = _repository(root.resolve())
    name = remote.rpartition("/")[2] if remote and not directory else root.resolve().name
    listing = draft_listing(analysis, name)
    return {
        "name": listing.name,
        "slug": _slug(name, script_name(analysis.entrypoint)),
        "version": "0.1.0",
        "description": listing.description,
        "tags": listing.tags,
        **({"homepage": remote} if remote else {}),
        **({"repositoryDirectory": directory} if directory and not path_problem(directory) else {}),
    }


def _slug(project: str, script: str) -> str:
    name = f"{project[: max(63 - len(script), 0)]}-{script}"
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9]+", "-", plain).strip("-")[:64].strip("-")
    return slug if len(slug) >= 3 else f"{slug}-workflow".strip("-")


def _repository(root: Path) -> tuple[str, str]:
    """The web address of `origin`, and the folder's path in the repository."""
    try:
        with Repo.discover(root) as repository:
            top = Path(repository.path).resolve()
            url = repository.get_config().get(("remote", "origin"), "url").decode(errors="replace")
            directory = root.relative_to(top).as_posix()
    except (NotGitRepository, KeyError, ValueError, OSError):
        return "", ""
    match = _REMOTE.fullmatch(url)
    address = f"https://{match[1]}/{match[2].rstrip('/').removesuffix('.git')}" if match else ""
    return address, "" if directory == "." else directory
