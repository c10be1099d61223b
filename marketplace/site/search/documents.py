"""From the database to the index: what is searched, filtered and sorted of each package."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from django.db.models import QuerySet
from django.db.models.functions import Length

from marketplace.core.base.limits import KIB
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE, is_test
from marketplace.core.workflows.behaviours import behaviours
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.summary import Json, summarise
from marketplace.core.workflows.traits.names import STACKS, TASK_SOURCES
from marketplace.core.workflows.traits.template import own_lines
from marketplace.site.catalog.kinds import KINDS, WORKFLOW
from marketplace.site.catalog.models import Blob, Package, StoredFile, Version
from marketplace.site.indexing.models import Repository, RepositoryFile
from marketplace.site.search import duplicates, schema, table, words

_BATCH = 50  # of packages, each of which may hold much text
_BLOBS_AT_ONCE = 900
_READ_BYTES = 256 * KIB  # of one workflow's files
_PROMPT_SUFFIXES = (".md", ".txt")
_SCRIPT_SUFFIXES = (*CODE, ".sh", ".bash", ".py", ".ps1", ".env.example")
_PUNCTUATION = re.compile(r"[^\w\n]+")
# What each doubling of installs adds to a score: a million add a fifth.
_POPULARITY = 0.01
# More than any number of installs adds, so that no copy passes an approved original.
_APPROVED_BOOST = 1.5
# An indexed workflow ranks after an equally good published one.
_INDEXED_BOOST = 0.9
_BARELY_CHANGED_LINES = 20  # added and removed, against its template


@dataclass
class Contents:
    """Of a version's installed files."""

    prompts: dict[str, str] = field(default_factory=dict)  # by path
    code: list[str] = field(default_factory=list)  # with the checksum of each file that is not read
    scripts: dict[str, str] = field(default_factory=dict)  # the part of `code` that is searched

    def add(self, path: str, content: bytes | memoryview) -> None:
        text = str(content, "utf-8-sig", "replace")
        if _is_prompt(path):
            self.prompts[path] = text
        else:
            self.code.append(text)
        if _is_script(path):
            self.scripts[path] = text

    def searched(self) -> list[str]:
        """A template's code is left out, since it would make every workflow match."""
        own = [line for text in self.scripts.values() for line in own_lines(text)]
        names = dict.fromkeys(_PUNCTUATION.sub(" ", "\n".join(own)).split())
        split = (it for name in names if (it := words.without_camel_case(name)) != name)
        return [*self.prompts.values(), *own, *split]


def documents(
    packages: QuerySet[Package], repositories: QuerySet[Repository], offset: int
) -> Iterator[schema.Document]:
    yield from _package_documents(packages.filter(pk__lt=offset))
    rows = repositories.defer("graph", "layout", "card", "thumbnail").iterator(_BATCH)
    while batch := list(islice(rows, _BATCH)):
        contents = repository_contents(it.pk for it in batch)
        for it in batch:
            fields = _repository_document(it, contents[it.pk]) if it.is_listed else {}
            yield {"id": offset + it.pk, schema.FILTER: schema.ANY} | fields


def _package_documents(packages: QuerySet[Package]) -> Iterator[schema.Document]:
    unused = ("latest__graph", "latest__readme_html")
    rows = packages.select_related("latest").defer(*unused).order_by("pk").iterator(_BATCH)
    while batch := list(islice(rows, _BATCH)):
        contents = contents_of(it.current.pk for it in batch if it.is_listed)
        reviewed = Version.objects.filter(package__in=[it for it in batch if it.last_approved])
        approved = {
            it.package_id: it for it in reviewed.last_approved().defer("graph", "readme_html")
        }
        for package in batch:
            if package.is_listed:
                yield _document(package, contents[package.current.pk], approved.get(package.pk))
            else:
                yield {"id": package.pk, schema.FILTER: schema.ANY}


def contents_of(version_ids: Iterable[int], searched_only: bool = False) -> dict[int, Contents]:
    """Prompts are read first, and then other files, while the allowance lasts."""
    files = StoredFile.objects.filter(
        version__in=list(version_ids), installed=True, version__package__kind=WORKFLOW.name
    ).values_list("version_id", "path", "size", "blob_id")
    contents: dict[int, Contents] = defaultdict(Contents)
    left: dict[int, int] = defaultdict(lambda: _READ_BYTES)
    wanted = []
    for version_id, path, size, sha256 in sorted(files, key=lambda it: (not _is_prompt(it[1]), it)):
        if size <= left[version_id] and (not searched_only or _is_prompt(path) or _is_script(path)):
            left[version_id] -= size
            wanted.append((contents[version_id], path, sha256))
        else:
            contents[version_id].code.append(sha256)
    checksums = list({sha256 for _, _, sha256 in wanted})
    blobs: dict[str, bytes | memoryview] = {}
    for start in range(0, len(checksums), _BLOBS_AT_ONCE):
        stored = Blob.objects.filter(pk__in=checksums[start : start + _BLOBS_AT_ONCE])
        blobs.update((blob.pk, blob.content) for blob in stored)
    for content, path, sha256 in wanted:
        content.add(path, blobs[sha256])
    return contents


def repository_contents(ids: Iterable[int]) -> dict[int, Contents]:
    """Empty where the licence allows no copy."""
    files = RepositoryFile.objects.filter(repository__in=list(ids), path__startswith=FOLDER)
    contents: dict[int, Contents] = defaultdict(Contents)
    left: dict[int, int] = defaultdict(lambda: _READ_BYTES)
    small = files.annotate(size=Length("content")).filter(size__lte=_READ_BYTES).order_by("path")
    for pk, path, content in small.values_list("repository_id", "path", "content").iterator(_BATCH):
        if len(content) <= left[pk]:
            left[pk] -= len(content)
            contents[pk].add(path, content)
    return contents


def _is_prompt(path: str) -> bool:
    return path.lower().endswith(_PROMPT_SUFFIXES)


def _is_script(path: str) -> bool:
    return (path.lower().endswith(_SCRIPT_SUFFIXES) or is_dockerfile(path)) and not is_test(path)


def commands_and_traits(manifest: Json, analysis: Json) -> dict[str, list[str]]:
    """The searchable lines that are in no prompt, by what a result calls their source."""
    summary = summarise(manifest, analysis)
    stacks, sources = analysis.get("stack", ()), analysis.get("taskSources", ())
    traits = [STACKS.get(it, it) for it in stacks] + [TASK_SOURCES.get(it, it) for it in sources]
    traits += [it.label for it in summary.actions if it.place == "remote"]
    traits += [*analysis.get("packageManagers", ()), analysis.get("basedOn")]
    traits += [it if "sandbox" in it else f"{it} sandbox" for it in summary.sandboxes]
    traits += [it for agent in summary.agents for it in (agent.provider, agent.model)]
    traits += [it for it in stacks if it not in STACKS.get(it, it).lower()]  # `dotnet` for .NET
    commands = (it.detail for it in summary.actions if it.place not in ("unknown", "remote"))
    return {
        "traits": [", ".join(dict.fromkeys(filter(None, traits)))],
        "command": list(dict.fromkeys(commands)),
    }


def _document(package: Package, contents: Contents, approved: Version | None) -> schema.Document:
    version = package.current
    details = contents.searched()
    if package.kind_info.has_run_summary:
        for lines in commands_and_traits(version.manifest, version.analysis).values():
            details += lines
    filters = _filters(version, package.kind, "published")
    boost = 1 + _POPULARITY * math.log2(1 + package.installs)
    approval = []
    if approved:
        boost *= _APPROVED_BOOST
        its_filters = _filters(approved, package.kind, "published")
        approval = [schema.APPROVED, *(schema.OF_APPROVED + it for it in its_filters)]
    return {
        "id": package.pk,
        "weight": 2**boost - 2,  # tantivy multiplies by log2(2 + weight)
        **table.columns_of(package, boost),
        schema.HANDLE: package.handle,
        schema.SLUG: package.slug,
        schema.TITLE: words.literal(version.name),
        schema.PHRASE: [words.phrase(it) for it in (package.handle, package.slug, version.name)],
        schema.AUTHOR: package.author,
        schema.TAG: list(set(version.tags)),
        schema.FILTER: [schema.ANY, schema.LISTED, *filters, *approval],
        **_text(version, version.name, package.slug, package.author, version.readme_text, details),
        **(
            _fingerprint(version, contents, filters, version.name + version.readme_text)
            if contents.code
            else {}
        ),
    }


def _repository_document(repository: Repository, contents: Contents) -> schema.Document:
    """It has no author: its owner's name at the forge may be someone else's here."""
    lines = commands_and_traits(repository.manifest, repository.analysis).values()
    details = [*contents.searched(), *chain.from_iterable(lines)]
    filters = _filters(repository, WORKFLOW.name, "indexed")
    handle, title = repository.handle.lower(), repository.title
    if not contents.code:
        contents = Contents(
            code=[sha for at, sha in repository.digests.items() if at.startswith(FOLDER)]
        )
    return {
        "weight": 2**_INDEXED_BOOST - 2,
        **table.repository_columns(repository, _INDEXED_BOOST),
        schema.HANDLE: handle,
        schema.TITLE: words.literal(title),
        schema.PHRASE: [
            words.phrase(it) for it in (handle, f"{repository.owner}/{repository.name}", title)
        ],
        schema.TAG: list(set(repository.tags)),
        schema.FILTER: [schema.ANY, schema.LISTED, *filters],
        **_text(repository, title, repository.name, repository.owner, "", details),
        **_fingerprint(repository, contents, filters, ""),
    }


def _text(
    version: Version | Repository, title: str, slug: str, author: str, readme: str, lines: list[str]
) -> dict[str, str]:
    names = [title, words.without_camel_case(title), slug, author]
    about = [*version.tags, version.description, *version.roles]
    # A slug mostly repeats the name, which should not count twice.
    name_words = words.ANALYZERS["words"].analyze(words.indexable(" ".join(names)))
    name = " ".join(dict.fromkeys(name_words))
    summary = " ".join([name, *map(words.indexable, about)])
    described = f"{summary} {words.indexable(readme)}"
    details = words.indexable("\n".join(lines))
    return {
        schema.NAME: name,
        schema.SUMMARY: summary,
        schema.DESCRIBED: described,
        schema.DETAILS: details,
        schema.COMPOUNDS: " ".join(map(words.compounds, [title, slug, *about])),
        schema.WORDS: f"{described} {details}",
    }


def _filters(version: Version | Repository, kind: str, origin: str) -> list[str]:
    analysis = version.analysis
    values: dict[str, Iterable[str]] = {
        "kind": [kind],
        "origin": [origin],
        "provider": version.providers,
        "sandbox": version.sandboxes,
        "host": ["yes" if version.runs_on_host else "no"],
        "stack": analysis.get("stack", ()),
        "tasks": analysis.get("taskSources", ()),
    }
    if KINDS[kind].has_run_summary:
        values["does"] = behaviours(summarise(version.manifest, analysis))
    return sorted({f"{name}:{value}" for name, found in values.items() for value in found})


def _fingerprint(
    version: Version | Repository, contents: Contents, filters: list[str], page: str
) -> schema.Document:
    texts = [*contents.prompts.values(), *contents.code]
    # Without punctuation, which is most of what a formatter changes.
    lines = {line.strip() for line in _PUNCTUATION.sub(" ", "\n".join(texts)).split("\n")} - {""}
    traits = [it for it in filters if it.startswith(("does:", "stack:", "tasks:"))]
    listing = set(words.split(" ".join([version.description, *version.tags])))
    fingerprint = duplicates.fingerprint(lines, listing, traits, page)
    template, changes = version.analysis.get("basedOn"), version.analysis.get("templateChanges", ())
    changed = sum(it["linesAdded"] + it["linesRemoved"] for it in changes)
    family = {"family": duplicates.template_family(template, traits)} if template else {}
    # No author has said what sets an indexed one apart, and its lines may not be kept to compare.
    if family and isinstance(version, Repository) and changed <= _BARELY_CHANGED_LINES:
        return family
    return fingerprint if changed else fingerprint | family
