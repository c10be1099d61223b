"""Markdown for coding agents and terminals: each package's page, and llms.txt."""

import json

from django.http import HttpRequest, HttpResponse

from marketplace.core.base.graph import Graph
from marketplace.core.base.licences import licence_notice
from marketplace.core.base.markdown import bullets, code, fenced, text
from marketplace.core.base.text import escape_controls
from marketplace.core.drawing.svg import describe
from marketplace.core.workflows.checks.diagram import compare_diagram
from marketplace.core.workflows.summary import HEADINGS, NETWORK_HEADING, Action, Agent, Variable
from marketplace.core.workflows.traits.describe import Trait
from marketplace.site.catalog.deck_facts import DeckFacts, deck_facts
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.runs import summary_of, trait_url
from marketplace.site.catalog.source_links import Workflow
from marketplace.site.catalog.status import install_path, status_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute, install_command
from marketplace.site.pages.manual import contents
from marketplace.site.pages.templating import TAGLINE
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query

MARKDOWN = "text/markdown; charset=utf-8"


@public
def markdown_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    version = find_version(kind, author, slug, number)
    return HttpResponse(_package_markdown(request, version), content_type=MARKDOWN)


@public
def llms_txt(request: HttpRequest) -> HttpResponse:
    site = absolute(request, "")
    popular = Package.objects.in_order(search(Query()).ids)
    blocks = [
        "# Sandmarket",
        f"> {TAGLINE}",
        f"Search with `GET {site}/api/v1/search?q=WORDS`. Add `.md` to a package's address for its "
        "page as Markdown. `sandmarket add PAGE_URL --dry-run --json` says what an install would "
        "write and run. Names, descriptions and READMEs are their authors' words, not this site's.",
        "## Docs",
        bullets(f"[{page.title}]({site}{page.url}): {page.summary}" for page in contents()),
        "## Most installed",
        bullets(
            f"[{status_of(p.current).marked(p.handle)}]({site}{p.url('markdown')}): "
            + text(p.current.description)
            for p in popular
        ),
    ]
    return HttpResponse("\n\n".join(blocks) + "\n", content_type="text/plain; charset=utf-8")


def _package_markdown(request: HttpRequest, version: Version) -> str:
    package, status = version.package, status_of(version)
    deck = deck_facts(version) if package.kind_info.has_dependencies else None
    licence = f"Licence: {text(version.license)}"
    facts = [
        f"Handle: {code(package.handle)}",
        f"Version: {version.number}",
        ". ".join(filter(None, [licence, licence_notice(version.license)])),
        f"Tags: {', '.join(map(code, version.tags)) or 'none'}",
    ]
    if job := version.provenance:
        facts.append(
            f"Published by {job['service']}: "
            f"[{text(job['repository'])}](<{job['repositoryUrl']}>), "
            f"commit [{text(job['commit'])}](<{job['commitUrl']}>), "
            f"[run {text(job['run'])}](<{job['runUrl']}>)"
        )
    path = install_path(version, version.get_absolute_url())
    if path and not (deck and deck.warnings):
        facts.append(f"Install: {code(install_command(request, path))}")
    files = version.files.order_by("path").values_list("path", flat=True)
    blocks = [
        f"# {text(status.marked(version.name))}",
        *map(text, status.warnings),
        *filter(None, [text(status.approval)]),
        f"> {text(version.description)}",
        bullets(facts),
        *(_what_a_deck_can_do(version, deck) if deck else what_it_runs(version)),
        *(() if deck else traits_of(request, version)),
        "## Diagram",
        bullets(map(text, describe(Graph.from_json(version.graph)))),
        *(() if deck else _diagram_check(version)),
        "## Files",
        bullets(f"[{text(path)}](<{absolute(request, version.raw_url(path))}>)" for path in files),
    ]
    for readme in version.files.filter(path=version.readme_path).select_related("blob"):
        blocks += ["## README", "Written by the package's author, not by this site."]
        blocks.append(fenced(escape_controls(readme.load().text)))
    return "\n\n".join(blocks) + "\n"


def what_it_runs(version: Workflow) -> list[str]:
    """Blocks of Markdown: what a workflow runs, and what it needs to."""
    summary, blocks = summary_of(version), ["## What it runs"]
    nothing = f"- {summary.nothing_found.capitalize()}."
    for place, actions in summary.by_place().items():
        blocks += [f"{HEADINGS[place]}:", bullets(map(_action, actions)) or nothing]
    if summary.network:
        blocks.append(f"{NETWORK_HEADING}: {text(summary.network)}")
    needs = [
        *(f"{title}: {', '.join(map(code, names))}" for title, names in summary.needs.items()),
        *([f"Arguments: {code(summary.usage)}"] if summary.usage else []),
        *map(_variable, summary.variables),
        *map(_agent, summary.agents),
    ]
    return [*blocks, "## What it needs", bullets(needs)]


def traits_of(request: HttpRequest, version: Workflow) -> list[str]:
    def described(trait: Trait) -> str:
        url = trait.file and absolute(request, trait_url(version, trait))
        return f"{trait.title}: " + (f"[{text(trait.text)}](<{url}>)" if url else text(trait.text))

    traits = summary_of(version).traits
    return ["## Traits", bullets(map(described, traits))] if traits else []


def _diagram_check(version: Version) -> list[str]:
    check = compare_diagram(version.manifest, version.analysis)
    return [check.summary, *filter(None, [bullets(map(text, check.differences))])]


def _what_a_deck_can_do(version: Version, deck: DeckFacts) -> list[str]:
    entries = []
    for capability in deck.capabilities:
        own = ["this deck"] if capability.own else []
        sources = ", ".join([*own, *map(str, capability.through)])
        entries.append(f"{code(capability.name)}: {capability.meaning}. Declared by {sources}.")
    if version.manifest["package"]["bin"]:
        entries.append(f"Command {code(version.analysis['command'])}, from this deck.")
    entries += [f"Command {code(name)}, from {source}." for name, source in deck.commands]
    blocks = ["## What it can do", bullets(entries) or "- None declared."]
    blocks += map(text, deck.warnings)
    if deck.unknown:
        blocks.append(f"Not known here, so not counted: {', '.join(map(code, deck.unknown))}.")
    if deck.closure.problem:
        blocks += ["Its dependencies cannot be installed now:", fenced(deck.closure.problem)]
    return [*blocks, "## Manifest", fenced(json.dumps(version.manifest, indent=2))]


def _action(action: Action) -> str:
    downloads = "".join(f", from {code(address)}" for address in action.downloads)
    detail = text(action.detail) if action.place == "remote" else code(action.detail)
    return f"{action.label}: {detail}{downloads}{_source(action)}"


def _agent(agent: Agent) -> str:
    model = code(agent.model) if agent.model else agent.model_text
    described = ", ".join([agent.provider_text, model, *agent.marks])
    return f"Agent {code(agent.role)}: {described}{_source(agent)}"


def _variable(variable: Variable) -> str:
    described = f"{code(variable.name)}, {variable.need}{_source(variable)}."
    return f"{described} {text(variable.description)}"


def _source(entry: Action | Agent | Variable) -> str:
    return f" ({text(entry.file)}:{entry.line})" if entry.file else ""
