"""An indexed workflow's page as Markdown."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from marketplace.core.base.graph import Graph
from marketplace.core.base.markdown import bullets, code, text
from marketplace.core.drawing.svg import describe
from marketplace.site.common.caching import public
from marketplace.site.common.links import add_command
from marketplace.site.indexing.addresses import Address
from marketplace.site.indexing.models import Repository
from marketplace.site.pages.exports.markdown import MARKDOWN, traits_of, what_it_runs
from marketplace.site.pages.indexed.page import Found, listing_page, of_listing


def markdown_page(request: HttpRequest, host: str, owner: str, name: str) -> HttpResponseBase:
    """A repository's own name may end in .md, and then this address is its page."""
    whole = Address(host, owner, f"{name}.md")
    if Repository.objects.listed().brief().at(whole):
        return listing_page(request, *whole)
    return _markdown(request, host, owner, name)


@public
@of_listing
def _markdown(request: HttpRequest, repository: Repository) -> HttpResponse:
    found = Found(repository)
    facts = [
        f"Found in <{repository.address.url}> at commit {repository.commit}. "
        "Its author did not publish it here.",
        f"Licence: {text(repository.license)}"
        if repository.redistributable
        else "We found no licence that lets others copy it. Ask its author before you reuse it.",
        f"Tags: {', '.join(map(code, repository.tags)) or 'none'}",
        *([] if repository.blocked else [f"Install: {code(add_command(repository.handle))}"]),
    ]
    findings = bullets(f"{code(it['code'])}: {text(it['message'])}" for it in repository.findings)
    blocks = [
        f"# {text(repository.title)} (indexed)",
        f"> {text(repository.description)}",
        bullets(facts),
        *what_it_runs(found),
        *traits_of(request, found),
        "## Diagram",
        bullets(map(text, describe(Graph.from_json(repository.graph)))),
        *(["## Findings", findings] if findings else []),
        "## Files",
        bullets(f"[{text(it)}](<{found.forge_url(it)}>)" for it in sorted(repository.digests)),
    ]
    return HttpResponse("\n\n".join(blocks) + "\n", content_type=MARKDOWN)
