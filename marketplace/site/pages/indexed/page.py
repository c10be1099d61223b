"""An indexed workflow's page, files and images."""

from collections.abc import Callable
from functools import wraps
from urllib.parse import quote

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from marketplace.core.base.files import File
from marketplace.core.base.findings import Finding
from marketplace.core.base.graph import Graph
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.svg import inline_diagram, standalone_diagram
from marketplace.core.workflows.layout import FOLDER
from marketplace.site.catalog.readme import blob_prefix
from marketplace.site.catalog.runs import facts_of, step_links
from marketplace.site.catalog.visibility import may_see
from marketplace.site.common.caching import public
from marketplace.site.common.csp import sandboxed
from marketplace.site.common.links import add_command
from marketplace.site.common.refusals import Gone
from marketplace.site.indexing.addresses import Address
from marketplace.site.indexing.models import Repository, State
from marketplace.site.pages.images import PNG, SVG
from marketplace.site.pages.package.files import code_context
from marketplace.site.pages.package.maintenance import report_page
from marketplace.site.pages.package.overview import diagram_context
from marketplace.site.pages.package.similar import similar_packages


class Found:
    """A repository's workflow, as the parts of a package's page read a version."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.manifest, self.analysis = repository.manifest, repository.analysis
        self.runs_on_host = repository.runs_on_host

    def file_url(self, path: str) -> str:
        if self.repository.redistributable:
            return f"{self.repository.get_absolute_url()}/files/{quote(path)}"
        return self.forge_url(path)

    def forge_url(self, path: str) -> str:
        prefix = blob_prefix(self.repository.address.url, self.repository.commit)
        if (name := path.removeprefix(f"{FOLDER}/")) in self.repository.root_files:
            path = name
        # Shown as source, since a rendered Markdown file has no lines to link to.
        plain = "?plain=1" if path.lower().endswith(".md") else ""
        return f"{prefix}{quote(path)}{plain}"


def of_listing(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view its repository. One that has moved, or was claimed, redirects."""

    @wraps(view)
    def find(request: HttpRequest, host: str, owner: str, name: str, **rest: str) -> HttpResponse:
        address = Address(host, owner, name)
        repository = Repository.objects.defer("card").at(address)
        if repository and repository.state == State.CLAIMED and repository.package:
            return redirect(repository.package)
        if not repository or repository.state != State.INDEXED or repository.private:
            raise Http404  # whatever the cause, which may be a secret
        if not may_see(request.user, repository):
            raise Gone(f"{repository} was blocked by a moderator.")
        if repository.address != address:
            assert request.resolver_match
            moved = repository.address._asdict() | rest
            return redirect(reverse(request.resolver_match.view_name, kwargs=moved))
        return view(request, repository, **rest)

    return find


@public
@of_listing
def listing_page(request: HttpRequest, repository: Repository) -> HttpResponse:
    found, graph = Found(repository), Graph.from_json(repository.graph)
    links = step_links(found, graph, repository.digests)
    diagram = inline_diagram(Layout.from_json(repository.layout), links)
    context = vars(facts_of(found, repository.digests)) | diagram_context(graph, diagram)
    context |= {
        "repository": repository,
        "version": found,
        "manifest": repository.manifest,
        "command": add_command(repository.handle),
        "card_url": reverse("indexed_card", args=repository.address),
        "diagram_url": reverse("indexed_diagram", args=repository.address),
        "owner_url": reverse("indexed_owner", args=repository.address),
        "report_url": reverse("indexed_report", args=repository.address),
        "markdown_url": reverse("indexed_markdown", args=repository.address),
        "findings": [Finding(**it) for it in repository.findings],
        "paths": sorted(repository.digests),
        "similar": similar_packages(repository),
    }
    return render(request, "pages/indexed/listing.html", context)


@public
@of_listing
def file_page(request: HttpRequest, repository: Repository, path: str) -> HttpResponse:
    """A file whose text cannot be shown here is shown by the forge."""
    if path not in repository.digests:
        raise Http404
    found = Found(repository)
    stored = repository.files.filter(path=path).first() if repository.redistributable else None
    context = code_context(found, path, File(bytes(stored.content))) if stored else {}
    if not context:
        return redirect(found.forge_url(path))
    context |= {
        "repository": repository,
        "version": found,
        "path": path,
        "paths": sorted(repository.digests),
        "forge_url": found.forge_url(path),
    }
    return render(request, "pages/indexed/file.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@of_listing
def report(request: HttpRequest, repository: Repository) -> HttpResponse:
    return report_page(request, repository)


@public
@of_listing
def card(request: HttpRequest, repository: Repository) -> HttpResponse:
    return HttpResponse(bytes(repository.card), content_type=PNG)


@public
@sandboxed
@of_listing
def diagram(request: HttpRequest, repository: Repository) -> HttpResponse:
    return HttpResponse(standalone_diagram(Layout.from_json(repository.layout)), content_type=SVG)
