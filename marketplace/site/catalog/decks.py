"""The catalogue's decks as the resolver sees them: what a deck pulls in, and who depends on it."""

from collections.abc import Sequence

from django.db.models import QuerySet

from marketplace.core.decks.manifest import is_vendored
from marketplace.core.decks.resolver import Candidate
from marketplace.site.catalog.closure import candidates_among, closure_of
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.models import Dependency, Package, Version
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.common.caching import depends_on


def served_versions() -> QuerySet[Version]:
    """All that may be handed out. Yanked versions are among them; blocked ones never."""
    return Version.objects.visible_to(PUBLIC)


def candidates(names: Sequence[str]) -> dict[str, list[Candidate]]:
    """The resolver's provider. A candidate's record is the id of its version."""
    depends_on(*names)
    return candidates_among(served_versions().filter(package__handle__in=names))


def derive_from_closure(version: Version) -> None:
    """Fill in the parts of a deck's version that follow the decks it pulls in."""
    closure, own = closure_of(version), version.manifest["package"]
    graph = closure.graph()
    version.graph = graph.to_json()
    if undrawn := {*closure.consulted} - {node.id for node in graph.nodes}:
        version.graph["undrawn"] = sorted(undrawn)  # a change in one of them redraws it too
    if closure.withdrawn or closure.problem:
        version.graph["uninstallable"] = True  # for lists, which resolve nothing
    version.runs_on_host = (
        "exec" in own["capabilities"]
        or bool(own["bin"])
        or any(
            "exec" in table["capabilities"] or is_vendored(table["bin"])
            for table in closure.package_tables.values()
        )
    )


def store_dependencies(version: Version, resolved_at: int) -> None:
    """Call inside `Revision.advancing()`, with the revision from before the graph was made."""
    direct = set(version.manifest["decks"])
    shown = {node["id"] for node in version.graph["nodes"] if node["id"].startswith("@")}
    names = {*direct, *shown, *version.graph.get("undrawn", ())} - {version.package.handle}
    outdated = Package.objects.filter(handle__in=names, revision__gt=resolved_at).exists()
    version.dependencies.all().delete()
    Dependency.objects.bulk_create(
        Dependency(version=version, name=name, direct=name in direct, outdated=outdated)
        for name in sorted(names)
    )


def dependants_subject(handle: str) -> str:
    """What the response cache calls the list of a deck's dependants."""
    return f"dependants of {handle}"


def dependants_of(package: Package) -> QuerySet[Package]:
    """The listed decks whose latest version requires it, most installed first."""
    depends_on(dependants_subject(package.handle))
    requiring = Dependency.objects.filter(name=package.handle, direct=True).values("version")
    return (
        Package.objects.listed()
        .filter(kind=DECK.name, latest__in=requiring)
        .order_by("-installs", "handle")
    )
