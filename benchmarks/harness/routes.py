"""Every page and API call that reads the catalogue, as addresses in this process's own."""

import json
from dataclasses import dataclass
from urllib.parse import quote

from benchmarks.harness import catalogue
from benchmarks.harness.catalogue import AUTHOR, BASE_DECK, DECK
from benchmarks.harness.generate import Generator
from marketplace.site.catalog.models import Package
from marketplace.site.pages.accounts.dashboard import ROWS
from marketplace.site.pages.crawlers import PART_SIZE
from marketplace.site.pages.package.versions import VERSIONS_PER_PAGE
from marketplace.site.search import engine
from marketplace.site.search.query import Query

WORKFLOW, VETERAN, HUGE = (
    f"{AUTHOR}/{slug}" for slug in (catalogue.WORKFLOW, catalogue.VETERAN, catalogue.HUGE)
)


@dataclass(frozen=True)
class Route:
    urls: list[str]  # taken in turn
    status: int = 200
    user: str = ""  # who is signed in


def all_routes(seed: int) -> dict[str, Route]:
    generator = Generator(seed)
    public = _listings(generator) | _packages(generator) | _api(generator) | _deck_protocol()
    routes = {
        name: Route([urls] if isinstance(urls, str) else urls) for name, urls in public.items()
    }
    author = catalogue.prolific_author(generator)
    last_page = Package.objects.filter(namespace__name=author).count() // ROWS
    return routes | {
        "404 with suggestions": Route([f"/w/{WORKFLOW}x"], 404),
        "API 404 with suggestions": Route([f"/api/v1/workflows/{WORKFLOW}x"], 404),
        "dashboard of the prolific author": Route(["/dashboard"], user=author),
        "dashboard, last page": Route([f"/dashboard?packages={last_page}"], user=author),
        "package page, signed in": Route([f"/w/{WORKFLOW}"], user=AUTHOR),
        "package settings, many versions": Route([f"/w/{VETERAN}/settings"], user=AUTHOR),
    }


def _listings(generator: Generator) -> dict[str, str | list[str]]:
    words, tag = generator.words.values, generator.tags.values[0]
    author = catalogue.prolific_author(generator)
    return {
        "home": "/",
        "browse": "/browse",
        "browse, deep page": f"/browse?sort=newest&page={_deep_page(Query())}",
        "browse, filtered": f"/browse?tag={tag}&provider=codex&host=yes",
        "search": [f"/browse?q={word}" for word in words[100:103]],
        "search, common word": f"/browse?q={words[0]}",
        "search, deep page": f"/browse?q={words[0]}&page={_deep_page(Query(words[0]))}",
        "tag": f"/tags/{tag}",
        "tag index": "/tags",
        "tag index, deep page": f"/tags?page={max(1, engine.all_tags().pages - 1)}",
        "prolific author": f"/u/{author}",
        "prolific author, deep page": f"/u/{author}?page={_deep_page(Query(author=author))}",
        "tag's card": f"/cards/tags/{tag}.png",
        "feed": "/feed.atom",
        "sitemap": "/sitemap.xml",
        "sitemap, deep part": f"/sitemap-{max(0, Package.objects.count() // PART_SIZE - 1)}.xml",
        "llms.txt": "/llms.txt",
        "manual": "/docs",
    }


def _packages(generator: Generator) -> dict[str, str | list[str]]:
    veteran = Package.objects.get(handle=VETERAN)
    entrypoint = veteran.current.manifest["sandcastle"]["entrypoint"]
    last_page = veteran.versions.count() // VERSIONS_PER_PAGE
    version = f"/w/{WORKFLOW}/1.0.0"
    return {
        "package page": f"/w/{WORKFLOW}",
        "package page, any": [f"/w/{handle}" for handle in _sample(generator)],
        "package page, many versions": f"/w/{VETERAN}",
        "package page, 1,000 files": f"/w/{HUGE}",
        "versions, deep page": f"/w/{VETERAN}/versions?page={last_page}",
        "comparison": f"/w/{VETERAN}/compare/1.0.0...1.1.0",
        "file": f"{version}/files/{entrypoint}",
        "file among 1,000": f"/w/{HUGE}/1.0.0/files/.sandcastle/main.ts",
        "raw file": f"{version}/raw/{entrypoint}",
        "card": f"{version}/card.png",
        "diagram": f"{version}/diagram.svg",
        "badge": f"/w/{VETERAN}/badge.svg",
        "page as Markdown": f"/w/{VETERAN}.md",
        "shadcn item": f"/r/{WORKFLOW}.json",
        "deck page": f"/d/{DECK[1:]}",
        "deck page, many dependants": f"/d/{BASE_DECK[1:]}",
    }


def _api(generator: Generator) -> dict[str, str | list[str]]:
    words = generator.words.values
    return {
        "API browse": "/api/v1/search",
        "API search": [f"/api/v1/search?q={word}" for word in words[100:130]],
        "API search, common word": f"/api/v1/search?q={words[0]}",
        "API package": f"/api/v1/workflows/{WORKFLOW}",
        "API package, any": [f"/api/v1/workflows/{handle}" for handle in _sample(generator)],
        "API package, many versions": f"/api/v1/workflows/{VETERAN}",
        "API deck": f"/api/v1/decks/{DECK[1:]}",
    }


def _deck_protocol() -> dict[str, str | list[str]]:
    roots = quote(json.dumps({DECK: "*"}))
    return {
        "Jennifer deck": f"/jennifer/v1/deck?name={DECK}",
        "Jennifer resolve": f"/jennifer/v1/resolve?name={DECK}",
        "Jennifer resolve-graph": f"/jennifer/v1/resolve-graph?roots={roots}",
        "Jennifer snapshot": f"/jennifer/v1/files/{DECK[1:]}/1.0.0.tar.gz",
        "Jennifer decks": "/jennifer/v1/decks",
        "Jennifer scopes": "/jennifer/v1/scopes",
        "Jennifer search": "/jennifer/v1/search?q=agent",
    }


def _deep_page(query: Query) -> int:
    """The last that is sure to be full."""
    return max(1, engine.search(query).pages - 1)


def _sample(generator: Generator) -> list[str]:
    crowd = Package.objects.filter(kind="workflow").exclude(namespace__name=AUTHOR)
    return generator.rng.sample(list(crowd.order_by("pk").values_list("handle", flat=True)), 20)
