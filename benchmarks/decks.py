"""A cold install of a graph of decks, whole process, against npm and the same graph."""

# mypy: allow-untyped-calls

import json
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from benchmarks.harness.timing import compare
from benchmarks.harness.verdaccio import Verdaccio, verdaccio
from marketplace.core.base.files import File, FileSet
from tests.builders import write_folder
from tests.services.environment import new_user_environment
from tests.services.sandmarket import SANDMARKET, Site

SMALL, LARGE = 50, 500
ROOTS = 5
ROUNDS = 5


@dataclass(frozen=True)
class Deck:
    name: str
    needs: dict[str, str]
    files: FileSet


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    small, large = _graph(generator, SMALL), _graph(generator, LARGE)
    with _site_with([*small, *large]) as site, verdaccio() as peer:
        for deck in small:
            manifest = {"name": deck.name, "version": "1.0.0", "dependencies": deck.needs}
            peer.publish(manifest, deck.files)
        sides = {
            "small": lambda _: _ours(site, small),
            "large": lambda _: _ours(site, large),
            "npm": lambda _: _npm(peer, small),
        }
        medians = compare(sides, range(ROUNDS), warm_up=range(1))
    npm = f"npm {subprocess.check_output(['npm', '--version'], text=True).strip()}, {peer.name}"
    yield Row(f"Cold install of {SMALL} decks", npm, medians["small"], medians["npm"], 2)
    growth = f"{LARGE // SMALL} times our {SMALL} decks"
    allowed = medians["small"] * LARGE / SMALL
    yield Row(f"Cold install of {LARGE} decks", growth, medians["large"], allowed, 1)


def _graph(generator: Generator, size: int) -> list[Deck]:
    """Past the roots, each deck is needed by one to three earlier ones."""
    rng = generator.rng
    names = [f"@bench/g{size}d{number}" for number in range(size)]
    decks = [Deck(name, {}, _modules(generator, name)) for name in names]
    for number in range(ROOTS, size):
        for parent in rng.sample(decks[:number], k=rng.randint(1, 3)):
            parent.needs[names[number]] = "^1.0.0"
    return decks


def _modules(generator: Generator, name: str) -> FileSet:
    """One to six, of about 4 KB each."""
    stems = [name.partition("/")[2], *(f"part{n}" for n in range(generator.rng.randint(0, 5)))]
    lines = {stem: [f"# {generator.text(10)}\n" for _ in range(50)] for stem in stems}
    return {f"src/{stem}.j": File("".join(lines[stem]).encode()) for stem in stems}


@contextmanager
def _site_with(decks: Sequence[Deck]) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch, "site"))
        # Each comes after the decks that it needs.
        folders = [write_folder(Path(scratch, d.name), _package(d)) for d in reversed(decks)]
        command = [str(SANDMARKET), "manage", "import_packages", "--author", "bench"]
        subprocess.run([*command, *folders], env=site.env, check=True, stdout=subprocess.DEVNULL)
        with site:
            while _sql(site, "SELECT count(*) FROM artwork_artwork") != [(len(decks),)]:
                time.sleep(1)  # drawing the new decks' cards would compete with both sides
            yield site


def _package(deck: Deck) -> FileSet:
    package = {"name": deck.name, "version": "1.0.0", "urls": {"deck": "https://git.example/deck"}}
    manifest = tomlkit.dumps({"package": package, "decks": deck.needs})
    return {"deck.toml": File(manifest.encode()), **deck.files}


def _sql(site: Site, statement: str) -> list[object]:
    with closing(sqlite3.connect(site.folder / "data/sandmarket.sqlite3", timeout=60)) as db, db:
        return db.execute(statement).fetchall()


def _ours(site: Site, decks: Sequence[Deck]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "deck.toml").write_text(tomlkit.dumps({"decks": _roots(decks)}))
        env = new_user_environment(project / "home") | {"SANDMARKET_REGISTRY": site.url}
        # An installed copy has its bytecode, which the warm-up run writes here.
        env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(site.folder / "bytecode")}
        taken = _time([SANDMARKET, "deck", "install"], project, env)
        assert len(list(project.glob("vendor/*/*/*.j"))) == _module_count(decks)
    return taken


def _npm(peer: Verdaccio, decks: Sequence[Deck]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "package.json").write_text(json.dumps({"dependencies": _roots(decks)}))
        taken = _time(["npm", "install"], project, peer.npm_environment(project / "home"))
        assert len(list(project.glob("node_modules/*/*/src/*.j"))) == _module_count(decks)
    return taken


def _time(command: Sequence[str | Path], project: Path, env: Mapping[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return (time.perf_counter() - start) * 1000


def _roots(decks: Sequence[Deck]) -> dict[str, str]:
    return {deck.name: "^1.0.0" for deck in decks[:ROOTS]}


def _module_count(decks: Sequence[Deck]) -> int:
    return sum(len(deck.files) for deck in decks)
