"""`sandmarket search`: the catalogue, from a terminal."""

from enum import StrEnum
from typing import Annotated
from urllib.parse import urlencode

import typer

from marketplace.cli import specs
from marketplace.cli.output import JsonOption, RegistryOption, plural, print_json
from marketplace.cli.terminal import line, note, paragraph, progress
from marketplace.core.base.findings import Failure
from marketplace.core.base.status import Status
from marketplace.core.base.wire import SearchResult, SearchResults
from marketplace.core.workflows.behaviours import host_mark, trait_labels
from marketplace.install.client.registry import Registry
from marketplace.install.policy import NAME as POLICY

app = typer.Typer(add_completion=False)


class Kind(StrEnum):
    workflow = "workflow"
    deck = "deck"


class Origin(StrEnum):
    published = "published"
    indexed = "indexed"


class Sort(StrEnum):
    relevance = "relevance"
    installs = "installs"
    newest = "newest"
    updated = "updated"


@app.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(help="What to look for.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Repeat it for all of several.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind of package.")] = None,
    provider: Annotated[str | None, typer.Option(help="An agent, such as claude-code.")] = None,
    sandbox: Annotated[str | None, typer.Option(help="A sandbox, such as docker.")] = None,
    stack: Annotated[str | None, typer.Option(help="What it assumes, such as rust.")] = None,
    tasks: Annotated[str | None, typer.Option(help="Its tasks' source, such as linear.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(help="What it never does, such as pushes. May repeat.")
    ] = None,
    origin: Annotated[
        Origin | None, typer.Option(help="Only packages, or only workflows found in git.")
    ] = None,
    approved: Annotated[
        bool, typer.Option("--approved", help="Only approved versions: each package's last.")
    ] = False,
    like: Annotated[str | None, typer.Option(help="A handle: list its near copies.")] = None,
    sort: Annotated[Sort | None, typer.Option(help="The order of results.")] = None,
    page: Annotated[int, typer.Option(min=1, help="Which page of results.")] = 1,
    everything: Annotated[
        bool, typer.Option("--all", help="Also what sandmarket.toml does not allow.")
    ] = False,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find workflows and decks."""
    policy = specs.current_policy()
    site = specs.registry_to_search(registry, policy)
    if policy.source_breaches("", site):
        note(f"{POLICY} allows nothing from {site}.")
    if filters := [] if everything else policy.search_filters:
        note(f"Leaving out what {POLICY} does not allow. Pass --all to see it.")
    asked = {"q": " ".join(words or ()), "tag": tag, "kind": kind, "provider": provider}
    asked |= {"sandbox": sandbox, "stack": stack, "tasks": tasks, "without": without}
    asked |= {"origin": origin, "approved": "yes" if approved else None}
    asked |= {"like": like, "sort": sort, "page": str(page)}
    pairs = [*filters, *((name, value) for name, value in asked.items() if value)]
    query = urlencode(pairs, doseq=True, errors="replace")
    with progress("Searching"):
        reply = Registry(site).get(f"/api/v1/search?{query}")
    found = reply.decode(SearchResults)
    if approved and not all(result.approved for result in found.results):
        raise Failure(f"{site} has no approvals: it runs an older Sandmarket.")
    if as_json:
        print_json(reply.json())  # whole, with whatever a newer registry adds
        return
    if found.corrected:
        line(f"Showing results for “{found.corrected}”.")
    if found.incomplete:
        line(("The registry's disk is full, so its latest changes are missing.", "yellow"))
    for result in found.results:
        _show(result)
    more = f" Pass --page {page + 1} for more." if page < found.pages else ""
    line((f"{plural(found.total, 'package')} found on {site}.{more}", "dim"))
    for option, facet in (("--stack", "stack"), ("--tasks", "tasks"), ("--without", "without")):
        counts = found.facets.get(facet, {}).items()
        if narrower := [f"{value} ({count})" for value, count in counts if count < found.total]:
            paragraph(f"{option} {', '.join(narrower)}", "dim", indent=2)
    if 0 < (count := found.facets.get("approved", {}).get("yes", 0)) < found.total:
        paragraph(f"--approved ({count})", "dim", indent=2)


def _show(result: SearchResult) -> None:
    mark = host_mark(result.does, result.runsOnHost)
    on_host = f"  {mark}" if mark else ""
    tags = "".join(f"  #{tag}" for tag in result.tags)
    status = Status(
        result.handle,
        result.version,
        deprecation=result.deprecation,
        approved=result.approved,
        last_approved=result.approvedVersion or "",
    )
    name = (result.handle, "bold"), f" {result.version}"
    line(*name, ("  approved" * status.approved, "green"), (tags, "dim"), (on_host, "yellow"))
    paragraph(result.description, indent=2)
    if labels := trait_labels(result.stack, result.taskSources, result.does):
        paragraph(" · ".join(labels), indent=2)
    if result.passage and result.passage.source != "description":
        paragraph(f"{result.passage.source}: {result.passage.text}", "dim", indent=2)
    if result.folded:
        paragraph(f"and {result.folded} like it: --like {result.handle}", "dim", indent=2)
    if status.approval and not status.approved:
        paragraph(status.approval, indent=2)
    for warning in status.warnings:
        paragraph(warning, "yellow", indent=2)
    line()
