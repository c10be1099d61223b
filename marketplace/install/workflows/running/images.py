"""Checks on the container engine, and on whether each image was built from today's Dockerfile."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from posixpath import basename, dirname, normpath

from marketplace.core.base.diff import plain
from marketplace.core.base.json_document import as_object
from marketplace.core.workflows.analysis.host.dockerfile import instructions, is_dockerfile
from marketplace.core.workflows.layout import FOLDER, OWN_FOLDER
from marketplace.core.workflows.summary import Json
from marketplace.install.workflows import npm
from marketplace.install.workflows.running.programs import output_of, run_step
from marketplace.install.workflows.running.workflow import Check, Step, Workflow

_BUILDS = f"{OWN_FOLDER}/images"  # a file for each image that `run` built
_RECIPES = {"docker": "Dockerfile", "podman": "Containerfile"}
_IMAGE_NAME = re.compile(r"[a-z0-9][\w.:/@-]*", re.A)
_ENGINE_FIXES = {
    "docker": (
        "Install Docker, from https://docs.docker.com/get-docker/.",
        "Start Docker, and see that `docker info` works for your user.",
    ),
    "podman": (
        "Install Podman, from https://podman.io.",
        "Run `podman machine start`, and see that `podman info` works.",
    ),
}


@dataclass(frozen=True)
class Image:
    engine: str
    name: str
    sources: tuple[str, ...]  # the Dockerfile, then the workflow's files that it copies
    digest: str  # of those files
    command: tuple[str, ...]  # builds it or, with no Dockerfile, pulls it; empty if neither can


def engine_of(workflow: Workflow) -> str | None:
    """The engine that the code uses. Of two, the one that is installed."""
    named = workflow.analysis.get("sandboxProviders") or workflow.summary.sandboxes
    engines = [name for name in named if name in _RECIPES]
    if not named and not any(it.kind == "no-sandbox" for it in workflow.summary.actions):
        files = workflow.files
        engines = [name for name, file in _RECIPES.items() if f"{workflow.folder}/{file}" in files]
    return min(engines, key=lambda name: not shutil.which(name), default=None)


def images_of(root: Path, workflow: Workflow) -> list[Image]:
    """An image whose name the code works out at run time is left out."""
    if not (engine := engine_of(workflow)):
        return []
    names = filter(_IMAGE_NAME.fullmatch, workflow.summary.images or [_default_name(root)])
    return [_image(root, workflow, engine, name) for name in names]


def check_engine(root: Path, workflow: Workflow) -> Iterator[Check]:
    if not (engine := engine_of(workflow)):
        yield Check("engine", True, "It needs no container engine.")
        return
    install, start = _ENGINE_FIXES[engine]
    if not shutil.which(engine):
        found = Check("engine", False, f"{engine} is not on your PATH.", install)
    elif output_of(engine, "info") is None:
        found = Check("engine", False, f"{engine} is installed, but does not answer.", start)
    else:
        found = Check("engine", True, f"{engine} is running.")
    yield found
    images = images_of(root, workflow)
    for image in images:
        unasked = _failed(root, image, f"{image.name} cannot be checked without {engine}.")
        yield _check_image(root, image) if found.ok else unasked
    if not images:
        yield Check("image", True, "The code names its image at run time, so it was not checked.")


def _check_image(root: Path, image: Image) -> Check:
    details = _inspect(image)
    if details is None:
        return _failed(root, image, f"{image.engine} has no image {image.name}.")
    if image.sources and _is_stale(root, image, details):
        changed = image.sources[0] + " or a file that it copies" * (len(image.sources) > 1)
        return _failed(root, image, f"{changed} has changed since {image.name} was built.")
    return Check("image", True, f"{image.engine} has the image {image.name}.")


def _failed(root: Path, image: Image, message: str) -> Check:
    if not image.command:
        advice = f"Add {FOLDER}/{_RECIPES[image.engine]}, as `npx sandcastle init` writes it."
        return Check("image", False, message, advice)
    return Check(
        "image", False, message, steps=(Step(image.command, partial(_build, root, image)),)
    )


def _inspect(image: Image) -> Json | None:
    printed = output_of(image.engine, "image", "inspect", image.name)
    if printed is None:
        return None
    with suppress(ValueError, LookupError, TypeError):
        return dict(json.loads(printed)[0])
    return {}


def _is_stale(root: Path, image: Image, details: Json) -> bool:
    """Our record of a build tells exactly. Of any other build, only its time is known."""
    record = _record_path(root, image)
    recorded = record.read_text("utf-8", "replace").split("\n") if record.is_file() else []
    if recorded == [image.digest, str(details.get("Id"))]:
        return False
    is_ours = recorded[1:] == [str(details.get("Id"))]
    # A build that is wholly cached keeps the image's id and creation time, but tags it anew.
    tagged = as_object(details.get("Metadata")).get("LastTagTime")
    built = max(_time(details.get("Created")), _time(tagged))
    edited = max((root / path).stat().st_mtime for path in image.sources)
    if is_ours:
        return built <= max(edited, record.stat().st_mtime)
    return 0 < built < (edited if built % 1 else int(edited))  # some engines give whole seconds


def _time(text: object) -> float:
    try:
        return datetime.fromisoformat(str(text)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0


def _build(root: Path, image: Image) -> None:
    run_step(root, image.command)
    record = _record_path(root, image)
    record.parent.mkdir(parents=True, exist_ok=True)
    (record.parent / ".gitignore").write_text("*\n")
    record.write_text(f"{image.digest}\n{(_inspect(image) or {}).get('Id')}", "utf-8")


def _record_path(root: Path, image: Image) -> Path:
    return root / _BUILDS / hashlib.sha256(f"{image.engine} {image.name}".encode()).hexdigest()[:16]


def _default_name(root: Path) -> str:
    return "sandcastle:" + (re.sub(r"[^a-z0-9_.-]", "-", root.name.lower()) or "local")


def _image(root: Path, workflow: Workflow, engine: str, name: str) -> Image:
    if not (recipe := _recipe(workflow, engine, name)):
        can_pull = not name.startswith("sandcastle:")
        return Image(engine, name, (), "", (engine, "pull", name) if can_pull else ())
    wanted = list(_copied(workflow.files[recipe].text))
    beside = _files_at(workflow, [f"{dirname(recipe)}/{path}" for path in wanted])
    copied = beside or _files_at(workflow, wanted)
    sources = tuple(dict.fromkeys([recipe, *copied]))
    digests = "".join(plain(workflow.files[path]).sha256 for path in sources)
    image = Image(engine, name, sources, hashlib.sha256(digests.encode()).hexdigest(), ())
    # Sandcastle builds in `.sandcastle/` or, if it is given the file, in the project's root.
    command = [npm.package_manager(root).runner, "sandcastle", engine, "build-image"]
    command += ["--image-name", name] * (name != _default_name(root))
    is_default = recipe in (f"{FOLDER}/Dockerfile", f"{FOLDER}/{_RECIPES[engine]}")
    copies_project = not beside and bool(copied or any((root / it).exists() for it in wanted))
    if beside and not is_default:
        command = [engine, "build", "-t", name, *_user_ids(engine), "-f", recipe, dirname(recipe)]
    elif copies_project or not is_default:
        command += [f"--{_RECIPES[engine].lower()}", recipe]
    return replace(image, command=tuple(command))


def _recipe(workflow: Workflow, engine: str, image: str) -> str | None:
    """The file named after the image, as `Dockerfile.web` is after `app-web`, or else the usual."""
    words = set(re.findall(r"[a-z0-9]+", image.lower())) if len(workflow.summary.images) > 1 else ()

    def rank(path: str) -> tuple[object, ...]:
        own = re.findall(r"[a-z0-9]+", path.removeprefix(workflow.folder).lower())
        is_named_after = any(word in words for word in own)
        return not is_named_after, len(own), basename(path) != _RECIPES[engine], path

    return min(filter(is_dockerfile, workflow.files), key=rank, default=None)


def _copied(dockerfile: str) -> Iterator[str]:
    """The paths that COPY and ADD take from the build's folder."""
    for instruction in instructions(dockerfile):
        words = re.findall(r'[^\s",\[\]]+', instruction.arguments)
        is_local = not any(word.startswith("--from") for word in words)
        if instruction.keyword.upper() in ("COPY", "ADD") and is_local:
            yield from (word for word in words[:-1] if not word.startswith(("--", "<<")))


def _files_at(workflow: Workflow, paths: list[str]) -> list[str]:
    starts = tuple(
        normpath(path).partition("*")[0] if "*" in path else f"{normpath(path)}/" for path in paths
    )
    return [path for path in sorted(workflow.files) if f"{path}/".startswith(starts)]


def _user_ids(engine: str) -> list[str]:
    """As Sandcastle's own build gives them, so that the agent can write to the mounted files."""
    if sys.platform == "win32" or engine != "docker":
        return []
    return ["--build-arg", f"AGENT_UID={os.getuid()}", "--build-arg", f"AGENT_GID={os.getgid()}"]
