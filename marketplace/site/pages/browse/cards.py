"""What a package's card in a grid shows."""

from collections import Counter
from itertools import chain, pairwise
from typing import NotRequired, TypedDict

from django.db.models import Case, When
from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base.text import escape_controls
from marketplace.core.base.wire import Passage
from marketplace.core.workflows.behaviours import host_mark, trait_labels
from marketplace.site.artwork.store import thumbnails_for
from marketplace.site.catalog.kinds import DECK, WORKFLOW
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common.links import add_command, path_to
from marketplace.site.indexing.models import Repository
from marketplace.site.search.engine import Traits

TAGS_SHOWN = 3

_UNINSTALLABLE = Case(
    When(package__kind=DECK.name, graph__has_key="uninstallable", then=True), default=False
)

Parts = list[tuple[str, bool]]  # a text in pieces, each with whether it matched


class Card(TypedDict):
    """A flat dictionary, which a template reads several times as fast as an object."""

    kind: str
    kind_label: str  # empty for a workflow, whose providers say enough
    path: str
    name: str
    handle: str
    thumbnail: SafeString
    description: Parts
    traits: str
    tags: list[tuple[str, str]]  # each with its page
    providers: list[str]
    installs: str  # empty for none
    deprecated: bool
    approved: bool
    last_approved: str  # only where it is not the version shown
    host_mark: str
    install_path: str  # empty where `sandmarket add` would fail
    install_command: NotRequired[str]  # of an indexed workflow, which needs no site
    passage_source: NotRequired[str]
    passage: NotRequired[Parts]
    folded: NotRequired[str]  # how many near copies it stands for
    folded_url: NotRequired[str]


def cards(traits: dict[int, Traits], approved: bool = False) -> dict[int, Card]:
    """One for each package that is still listed, in order: its latest or last approved version."""
    packages = Package.objects.listed().filter(pk__in=list(traits))
    if approved:
        shown = Version.objects.filter(package__in=packages).last_approved()
    else:
        shown = Version.objects.filter(pk__in=packages.values("latest"))
    versions = list(shown.brief().select_related("package").annotate(uninstallable=_UNINSTALLABLE))
    indexed = list(
        Repository.objects.listed().brief().filter(pk__in=[-it for it in traits if it < 0])
    )
    uses = Counter(chain(*(it.tags for it in versions), *(it.tags for it in indexed)))
    found = {-it.pk: _indexed_card(it, traits[-it.pk], uses) for it in indexed} | {
        version.package_id: _card(version, traits[version.package_id], thumbnail, uses)
        for version, thumbnail in zip(versions, thumbnails_for(versions), strict=True)
    }
    return {key: found[key] for key in traits if key in found}


def show_passage(card: Card, passage: Passage) -> None:
    cuts = pairwise([0, *chain.from_iterable(passage.marks), len(passage.text)])
    parts = [(escape_controls(passage.text[a:b]), n % 2 == 1) for n, (a, b) in enumerate(cuts)]
    if passage.source == "description":
        card["description"] = parts
    else:
        card["passage_source"], card["passage"] = escape_controls(passage.source), parts


def _card(version: Version, traits: Traits, thumbnail: str, uses: Counter[str]) -> Card:
    package, kind = version.package, version.package.kind_info
    path = (package if version.is_latest else version).get_absolute_url()
    install_path = version.install_url if version.is_latest else path
    return Card(
        kind=kind.name,
        kind_label="" if kind.has_run_summary else kind.label,
        path=path,
        name=escape_controls(version.name),
        handle=package.handle,
        thumbnail=mark_safe(thumbnail),
        description=[(escape_controls(version.description), False)],
        traits=" · ".join(trait_labels(*traits)),
        tags=_tags(version, traits, uses),
        providers=version.providers,
        installs=f"{package.installs:,}" if package.installs else "",
        deprecated=bool(package.deprecation),
        approved=version.approved,
        last_approved="" if version.approved else package.last_approved,
        host_mark=host_mark(traits.does, version.runs_on_host),
        install_path="" if vars(version)["uninstallable"] else install_path,
    )


def _indexed_card(repository: Repository, traits: Traits, uses: Counter[str]) -> Card:
    return Card(
        kind=WORKFLOW.name,
        kind_label="",
        path=repository.get_absolute_url(),
        name=escape_controls(repository.title),
        handle=repository.handle,
        thumbnail=mark_safe(repository.thumbnail),
        description=[(escape_controls(repository.description), False)],
        traits=" · ".join(trait_labels(*traits)),
        tags=_tags(repository, traits, uses),
        providers=repository.providers,
        installs="",
        deprecated=False,
        approved=False,
        last_approved="",
        host_mark=host_mark(traits.does, repository.runs_on_host),
        install_path="",
        install_command=add_command(repository.handle),
    )


def _tags(
    version: Version | Repository, traits: Traits, uses: Counter[str]
) -> list[tuple[str, str]]:
    """Those that set it apart: not said elsewhere on the card, and the rarest on the page."""
    said = {*chain(*traits), *version.providers}
    tags = sorted((tag for tag in version.tags if tag not in said), key=uses.__getitem__)
    return [(tag, path_to("tag", tag)) for tag in tags[:TAGS_SHOWN]]
