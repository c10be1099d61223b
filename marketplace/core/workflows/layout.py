"""Where things lie in a workflow package, and what never belongs in one."""

import re

from marketplace.core.base.paths import collision_key, parents, path_problem

SANDCASTLE = "@ai-hero/sandcastle"
MANIFEST = "workflow.json"
FOLDER = ".sandcastle"
DEFAULT_ENTRYPOINT = f"{FOLDER}/main.ts"
OWN_FOLDER = f"{FOLDER}/.sandmarket"  # the installer's: backups, and a change under way

WRITTEN_BY_RUNS = ("logs", "worktrees", "patches")
_FOLDER_NAME = re.compile(r"[a-z0-9]++(?:(?:-++|_)[a-z0-9]++)*+")
# Windows gives .env, .sandmarket and worktrees a second name, such as ENV~1.
_SHORT_NAME = re.compile(r"/(env|sandma|worktr)~[0-9]+(/|$)", re.I)


def is_inside_folder(path: str) -> bool:
    return path.startswith(f"{FOLDER}/")


def moved_path(path: str, folder: str) -> str:
    """Where a published file lies once its workflow is installed in this folder."""
    return folder + path.removeprefix(FOLDER)


def published_path(path: str, folder: str) -> str:
    return FOLDER + path.removeprefix(folder)


def is_folder_name(name: str) -> bool:
    """Whether a workflow may have `.sandcastle/NAME/`. NAME is also part of its image's name."""
    is_reserved = name in WRITTEN_BY_RUNS or path_problem(name) is not None
    return len(name) <= 100 and _FOLDER_NAME.fullmatch(name) is not None and not is_reserved


def private_part(path: str) -> str | None:
    """The `.env` file, or the folder of a run's output, that a path is or lies in."""
    names = path.split("/")
    if names[0] == FOLDER and len(names) > 1 and collision_key(names[1]) in WRITTEN_BY_RUNS:
        return f"{FOLDER}/{names[1]}"
    return path if collision_key(names[-1]) == ".env" else None


def is_installable(path: str) -> bool:
    return is_inside_folder(path) and not any(map(private_part, (*parents(path), path)))


def listed_path_problem(path: str) -> str | None:
    """The one rule for what may be published and what may be installed."""
    if not is_inside_folder(path):
        return f"is not under {FOLDER}/, the only place that a workflow installs to. Move it there"
    if not is_installable(path) or _SHORT_NAME.search(path):
        return (
            "may hold secrets: .env, logs/, worktrees/ and patches/ are never published. "
            "Take it off the list"
        )
    if collision_key(f"{path}/").startswith(f"{OWN_FOLDER}/"):
        return f"is where the installer keeps backups, in {OWN_FOLDER}/. Take it off the list"
    return None
