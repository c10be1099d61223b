"""Publishing over HTTP, with a record of what was sent and what each was answered."""

import itertools
import random
from dataclasses import dataclass

import httpx

from marketplace.core.base.archives import pack
from marketplace.core.base.files import FileSet
from tests.builders import workflow_files
from tests.deck_builders import deck_files
from tests.services.server import PATIENCE

# Each package is described by one of these, so that what a search should find is known.
COLOURS = ("amber", "cobalt", "olive")
ACCOUNTS = 20  # since each may publish only so often
AGENTS = [
    {"role": role, "provider": "claude-code", "model": "claude-opus-4-8"}
    for role in ("planner", "builder", "reviewer")
]


def new_client():
    """Each request has a connection of its own, so that none fails for an earlier fault."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.Client(trust_env=False, timeout=PATIENCE, limits=limits)


@dataclass
class Release:
    kind: str
    author: str
    slug: str
    version: str
    colour: str
    files: FileSet
    site: object = None  # where it was last sent
    status: int | None = None  # the answer, if one came

    def __str__(self):
        return f"{self.handle}@{self.version}"

    @property
    def handle(self):
        return f"{'@' if self.kind == 'deck' else ''}{self.author}/{self.slug}"

    @property
    def page(self):
        return f"/{self.kind[0]}/{self.author}/{self.slug}/{self.version}"

    @property
    def record(self):
        return f"/api/v1/{self.kind}s/{self.author}/{self.slug}/{self.version}"

    @property
    def is_acknowledged(self):
        return self.status == 201


class Publishers:
    def __init__(self, manage, client):
        self.releases = []
        self._client = client
        self._serial = itertools.count()
        self._authors = [f"author-{n}" for n in range(ACCOUNTS)]
        self._tokens = {name: _create_token(manage, name) for name in ["shelf", *self._authors]}

    @property
    def acknowledged(self):
        return [release for release in self.releases if release.is_acknowledged]

    def draft(self, author=None, kind=None, files=None):
        """Each package gets two versions, one after the other. Every fourth is a deck."""
        package, minor = divmod(next(self._serial), 2)
        slug, version = f"item{package}", f"1.{minor}.0"
        if author or kind:  # a package apart, since its other version would differ
            slug += f"x{minor}"
        author = author or self._authors[package % ACCOUNTS]
        kind = kind or ("deck" if package % 4 == 3 else "workflow")
        colour = COLOURS[package % len(COLOURS)]
        contents = _FILES[kind](author, slug, version, colour, files or {})
        release = Release(kind, author, slug, version, colour, contents)
        self.releases.append(release)
        return release

    def send(self, release, site, timeout=PATIENCE):
        release.site, release.status = site, None
        headers = {
            "Authorization": f"Bearer {self._tokens[release.author]}",
            "Content-Type": "application/gzip",
        }
        url = f"{site.url}/api/v1/releases"
        response = self._client.post(
            url, content=pack(release.files), headers=headers, timeout=timeout
        )
        release.status = response.status_code
        return response

    def publish(self, site, **options):
        release = self.draft(**options)
        response = self.send(release, site)
        assert release.is_acknowledged, response.text
        return release


def _create_token(manage, name):
    succeeded, printed = manage("create_token", name)
    assert succeeded, printed
    return printed.strip()


def _workflow(author, slug, version, colour, files):
    noise = random.Random(f"{slug} {version}").randbytes(2_000)
    own = {".sandcastle/README.md": _readme(slug, version), ".sandcastle/noise.bin": b"\0" + noise}
    description = f"A workflow in {colour}."
    fields = {"name": slug.title(), "slug": slug, "version": version, "description": description}
    return workflow_files(own | files, **fields, tags=[colour], agents=AGENTS)


def _deck(author, slug, version, colour, files):
    fields = {"description": f"A deck in {colour}.", "keywords": [colour]}
    own = {"README.md": _readme(slug, version), f"src/{slug}_test.j": "# nothing to test\n"}
    return deck_files(f"@{author}/{slug}", version, fields, own | files)


def _readme(slug, version):
    return f"# {slug} {version}\n\n" + "It plans, builds and reviews a change.\n\n" * 40


_FILES = {"workflow": _workflow, "deck": _deck}
