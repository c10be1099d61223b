"""The passage that shows why a package was found."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from marketplace.core.base.wire import Passage
from marketplace.site.catalog.kinds import WORKFLOW
from marketplace.site.catalog.models import Version
from marketplace.site.indexing.models import Repository
from marketplace.site.search import documents, words
from marketplace.site.search.engine import Results
from marketplace.site.search.rows import Row, readmes

LENGTH = 160  # characters, about
_LEAD = 40  # before the first word that matched
_MOST_HITS = 8  # of one word in one text

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TOKEN = re.compile(r"[^\W_]+(?:\+\+|#)?")

Hit = tuple[int, int, int]  # a start, an end, and which word of the query matched there
_RAREST = 0  # the query's words are numbered by rarity


def passages(results: Results, rows: Iterable[Row]) -> dict[int, Passage]:
    """By package. There is none where only the name, a tag or the meaning matched.

    A README or prompt is read only where the listing does not explain the match.
    """
    finder, found = _Finder(results.stems), {}
    unexplained = {}  # packages by version
    for row in rows if results.stems else ():
        hits = finder.hits(row.description)
        if hits:
            found[row.id] = Passage("description", row.description, [it[:2] for it in hits])
        if any(word == _RAREST for _, _, word in hits):
            continue
        hits += finder.hits(" ".join([row.name, row.handle, *row.tags]))
        if row.id in results.with_every_word:
            hits = [it for it in hits if it[2] == _RAREST]
        if not hits:
            unexplained[row.version_id] = row.id
    for read in (_readmes, _details):
        for version_id, texts in read(list(unexplained)) if unexplained else ():
            if passage := finder.best(texts, unexplained[version_id] in results.with_every_word):
                found[unexplained.pop(version_id)] = passage
        unexplained = {it: pk for it, pk in unexplained.items() if pk not in results.described}
    return found


def _readmes(ids: list[int]) -> Iterator[tuple[int, dict[str, str]]]:
    return ((pk, {"readme": text}) for pk, text in readmes(ids).items())


def _details(ids: list[int]) -> Iterator[tuple[int, dict[str, str]]]:
    contents = documents.contents_of(ids, prompts_only=True)
    workflows = Version.objects.filter(pk__in=ids, package__kind=WORKFLOW.name)
    found = list(workflows.values_list("pk", "manifest", "analysis"))
    if indexed := [-it for it in ids if it < 0]:
        contents.update((-pk, it) for pk, it in documents.repository_contents(indexed).items())
        rows = Repository.objects.filter(pk__in=indexed).values_list("pk", "manifest", "analysis")
        found += [(-pk, manifest, analysis) for pk, manifest, analysis in rows]
    for pk, manifest, analysis in found:
        lines = documents.commands_and_traits(manifest, analysis)
        yield pk, {source: "\n".join(it) for source, it in lines.items()} | contents[pk].prompts


class _Finder:
    def __init__(self, stems: list[set[str]]) -> None:
        self._word_of = {stem: number for number, some in enumerate(stems) for stem in some}
        self._starts = {_start_of(stem) for stem in self._word_of}

    def best(self, texts: dict[str, str], needs_rarest: bool) -> Passage | None:
        """The one with the most words of the query, and then the rarest."""
        best, most = None, (0, 0)
        for source, text in texts.items():
            hits = self.hits(text)
            for place, (start, _, _) in enumerate(hits):
                near = {
                    it for _, end, it in hits[place : place + 8] if end < start + LENGTH - _LEAD
                }
                if needs_rarest and _RAREST not in near:
                    continue
                if (merit := (len(near), -min(near, default=0))) > most:
                    best, most = (source, text, start), merit
        if not best:
            return None
        excerpt = _excerpt(*best[1:])
        return Passage(best[0], excerpt, [it[:2] for it in self.hits(excerpt)])

    def hits(self, text: str) -> list[Hit]:
        folded, hits = _folded_in_place(text), set()
        for start in self._starts:
            place, left = -1, _MOST_HITS
            while left and (place := folded.find(start, place + 1)) >= 0:
                if hit := self._hit_at(folded, place, start):
                    hits.add(hit)
                    left -= 1
        return _apart(sorted(hits)) if hits else []

    def _hit_at(self, folded: str, place: int, start: str) -> Hit | None:
        if words.is_unspaced(start):
            return place, place + len(start), self._word_of[start]
        before, token = folded[place - 1 : place], _TOKEN.match(folded, place)
        if not token or (before.isalnum() and not words.is_unspaced(before)):
            return None
        word = self._word_of.get(_stem(token[0]))
        return None if word is None else (place, token.end(), word)


def _start_of(stem: str) -> str:
    """What its words begin with. The stemmer may add a last letter: `happi`, `hope`."""
    return words.unspelled(stem) or (stem[:-1] if len(stem) > 2 and stem[-1] in "ie" else stem)


def _apart(hits: list[Hit]) -> list[Hit]:
    """Pairs of unspaced characters overlap, and each then starts where the last one ended."""
    ends = [0, *(end for _, end, _ in hits)]
    return [(max(start, ends[n]), end, word) for n, (start, end, word) in enumerate(hits)]


def _folded_in_place(text: str) -> str:
    """Folded, where that leaves every character in its place."""
    if text.isascii():
        return text.lower()
    return _NOT_ASCII.sub(lambda it: words.fold(it[0])[:1] or it[0], text).lower()


@lru_cache(maxsize=4_096)
def _stem(token: str) -> str:
    return next(iter(words.stems(token)), "")


def _excerpt(text: str, place: int) -> str:
    """Whole words around that place, from the start of its line if that is near."""
    start = max(text.rfind("\n", 0, place) + 1, place - _LEAD)
    is_cut = start > 0 and text[start - 1] != "\n"
    if is_cut:
        start = text.find(" ", start, place) + 1 or start
    end = start + LENGTH
    if end < len(text):
        end = space if (space := text.rfind(" ", place + _LEAD, end)) > 0 else end
    return f"{'…' * is_cut}{' '.join(text[start:end].split())}{'…' * (end < len(text))}"
