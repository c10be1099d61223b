"""The catalogue that is searched and browsed: a crowd of packages around a few landmarks.

BENCH_PACKAGES sets its size.
"""

# mypy: allow-untyped-calls

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchmarks.harness.database import add_packages, add_versions, empty_catalog
from benchmarks.harness.generate import Generator
from marketplace import resources
from marketplace.core.base import limits
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.check import check_folder, check_upload
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.operator import ensure_account
from marketplace.site.catalog.models import Package, Version
from marketplace.site.publishing.pipeline import publish
from marketplace.site.search import index
from tests.builders import workflow_files
from tests.deck_builders import deck_files

PACKAGES = int(os.environ.get("BENCH_PACKAGES", 100_000))

# The landmarks are really published, by this author.
AUTHOR = "bench"
EXAMPLE = resources.EXAMPLES / "workflows" / "parallel-issue-fixer"
WORKFLOW, VETERAN, HUGE = "typical", "veteran", "huge"
BASE_DECK, DECK = f"@{AUTHOR}/base", f"@{AUTHOR}/app"


def build_catalogue(seed: int, size: int = PACKAGES) -> Path:
    """Fill and index this process's own catalogue afresh. Returns its data folder."""
    fill_catalogue(seed, size)
    return indexed_catalogue()


def indexed_catalogue() -> Path:
    index.rebuild()
    return settings.DATA_DIR


def fill_catalogue(seed: int, size: int = PACKAGES) -> None:
    generator = Generator(seed)
    empty_catalog()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous = OFF")
    _publish_landmarks(generator, versions=max(60, size // 100))
    add_packages(_crowd(generator, size - Package.objects.count()))
    ensure_account(prolific_author(generator))


def prolific_author(generator: Generator) -> str:
    """Has one package in twenty."""
    return generator.authors.values[1]


def _publish_landmarks(generator: Generator, versions: int) -> None:
    ensure_account(AUTHOR)
    namespace = Namespace.objects.get(name=AUTHOR)

    def release(checked: CheckedPackage) -> Version:
        return publish(checked, namespace)

    example = replace(check_folder(EXAMPLE), version="1.0.0")
    release(replace(example, slug=WORKFLOW))
    add_versions(release(replace(example, slug=VETERAN)), (f"1.{n}.0" for n in range(1, versions)))

    files: dict[str, str | bytes] = {
        f".sandcastle/{n % 20}/prompt-{n}.md": generator.text(50) for n in range(limits.FILES - 3)
    }
    files[".sandcastle/README.md"] = "\n".join(generator.readme("Huge") for _ in range(100))
    release(check_upload(workflow_files(files, slug=HUGE)))

    release(check_upload(deck_files(BASE_DECK)))
    release(check_upload(deck_files(DECK, decks={BASE_DECK: "^1.0.0"})))


def _crowd(generator: Generator, count: int) -> Iterator[CheckedPackage]:
    """One in ten is a deck, and a third of those require the base deck."""
    workflow, deck = check_upload(workflow_files()), check_upload(deck_files())
    for number, package in enumerate(generator.packages(count)):
        if number % 10:
            manifest = workflow.manifest | package.manifest
            yield replace(package, manifest=manifest, analysis=workflow.analysis)
            continue
        named = deck.manifest["package"] | {"name": f"@{package.namespace}/{package.slug}"}
        requires = {} if number % 3 else {BASE_DECK: "^1.0.0"}
        manifest = deck.manifest | {"package": named, "decks": requires}
        yield replace(package, kind="deck", manifest=manifest, analysis=deck.analysis)
