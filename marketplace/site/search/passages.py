"""The passage that shows why a package was found."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice
from os.path import commonprefix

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
_MOST_TRIED = 4  # places for a passage
_SHARED = 3  # letters, with which stems must begin to be looked for together

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TOKEN = re.compile(r"[^\W_]+(?:\+\+|#)?")

Hit = tuple[int, int, int]  # a start, an end, and which word of the query matched there
_RAREST = 0  # the query's words are numbered by rarity


def passages(results: Results, rows: Iterable[Row]) -> dict[int, Passage]:
    """By package. There is none where only the name, a tag or the meaning matched.

    A README or another file is read only where the listing does not explain the match.
    """
    finder, found = _Finder(results.stems), {}
    unexplained = {}  # packages by version
    for row in rows if results.stems else ():
        hits = finder.hits(row.description)
        if hits:
            found[row.id] = Passage("description", row.description, [it[:2] for it in hits])
            if _RAREST in [word for _, _, word in hits]:
                continue
        needs_rarest = row.id in results.with_every_word
        if hits and not needs_rarest:
            continue
        if not finder.is_in(" ".join([row.name, row.handle, *row.tags]), needs_rarest):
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
    contents = documents.contents_of(ids, searched_only=True)
    workflows = Version.objects.filter(pk__in=ids, package__kind=WORKFLOW.name)
    found = list(workflows.values_list("pk", "manifest", "analysis"))
    if indexed := [-it for it in ids if it < 0]:
        contents.update((-pk, it) for pk, it in documents.repository_contents(indexed).items())
        rows = Repository.objects.filter(pk__in=indexed).values_list("pk", "manifest", "analysis")
        found += [(-pk, manifest, analysis) for pk, manifest, analysis in rows]
    for pk, manifest, analysis in found:
        lines = documents.commands_and_traits(manifest, analysis)
        files = contents[pk].prompts | contents[pk].scripts
        yield pk, {source: "\n".join(it) for source, it in lines.items()} | files


class _Finder:
    def __init__(self, stems: list[set[str]]) -> None:
        self._word_of = {stem: number for number, some in enumerate(stems) for stem in some}
        self._starts = [list(_shared_starts(some)) for some in stems]  # by word
        self._all_starts = {start for some in self._starts for start in some}

    def best(self, texts: dict[str, str], needs_rarest: bool) -> Passage | None:
        """Around the rarest word that the texts have, where most of the others stand beside it."""
        folded = {source: _folded_in_place(text) for source, text in texts.items()}
        most = _MOST_TRIED if self._starts[1:] else 1
        for starts in self._starts[: 1 if needs_rarest else None]:
            places = (
                (source, start)
                for source, text in folded.items()
                for start, _, _ in self._find(text, starts, most)
            )
            if tried := list(islice(places, most)):
                excerpts = [(source, _excerpt(texts[source], at)) for source, at in tried]
                marked = [(source, it, self.hits(it)) for source, it in excerpts]
                source, text, hits = max(marked, key=lambda it: len({hit[2] for hit in it[2]}))
                return Passage(source, text, [it[:2] for it in hits])
        return None

    def is_in(self, text: str, needs_rarest: bool) -> bool:
        starts = self._starts[_RAREST] if needs_rarest else self._all_starts
        hits = self._find(_folded_in_place(text), starts)
        return any(word == _RAREST or not needs_rarest for _, _, word in hits)

    def hits(self, text: str) -> list[Hit]:
        hits = self._find(_folded_in_place(text), self._all_starts)
        return _apart(hits) if hits[1:] and not text.isascii() else hits

    def _find(self, folded: str, starts: Iterable[str], most: int = _MOST_HITS) -> list[Hit]:
        hits = set()
        for start in starts:
            place, left = -1, most
            while left and (place := folded.find(start, place + 1)) >= 0:
                if hit := self._hit_at(folded, place, start):
                    hits.add(hit)
                    left -= 1
        return sorted(hits)

    def _hit_at(self, folded: str, place: int, start: str) -> Hit | None:
        if words.is_unspaced(start):
            return place, place + len(start), self._word_of[start]
        before = folded[place - 1 : place]
        if before.isalnum() and not words.is_unspaced(before):
            return None
        token = _TOKEN.match(folded, place)
        word = self._word_of.get(_stem(token[0])) if token else None
        return (place, token.end(), word) if token and word is not None else None


def _shared_starts(stems: set[str]) -> Iterator[str]:
    """An unfinished word has dozens of stems, and one look for what they share finds them all."""
    starts = sorted(map(_start_of, stems))
    for _, alike in groupby(starts, lambda it: it if words.is_unspaced(it) else it[:_SHARED]):
        yield commonprefix(list(alike))  # noqa: RUF071 (these are words, not paths)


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
    return _NOT_ASCII.sub(lambda it: _folded_character(it[0]), text).lower()


@lru_cache(maxsize=4_096)
def _folded_character(character: str) -> str:
    return words.fold(character)[:1] or character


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
