"""Which packages a visitor's text finds, and which of them it fits best."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from operator import and_, or_

from pyroaring import BitMap
from tantivy import Query

from marketplace.site.search import postings, words
from marketplace.site.search.lookup import Lookup
from marketplace.site.search.schema import (
    COMPOUNDS,
    EVERYTHING,
    START_LETTERS,
    STARTS,
    SUMMARY,
    TITLE,
    ZONES,
    literal,
    phrase,
)

# How many letters a word needs to be allowed so many typos.
_TYPO_LETTERS = {1: 4, 2: 8}
_LONGEST_CORRECTED = 64
_SHORTEST_HALF = 3
# A word found only in so few READMEs, beside one so many times commoner, is their typo too.
_STRAY_READMES = 3
_STRAY_RATIO = 50

# Gives the packages that deserve to come before the rest. Asked only when a page depends on it.
Merit = Callable[[], BitMap]


@dataclass(frozen=True)
class Word:
    """One word of the text, and the ways in which a package may hold it."""

    lookup: Lookup
    text: str
    compounds: tuple[str, ...] = ()  # joined with its neighbours
    halves: tuple[str, ...] = ()  # the stems of two words that it joins
    unfinished: bool = False
    typos: int = 0
    mistyped_prefix: bool = False
    unfinished_compound: bool = False
    _found: dict[str, BitMap] = field(default_factory=dict, init=False)

    @cached_property
    def stems(self) -> list[str]:
        return [words.stem(text) for text in (self.text, *self.compounds)]

    @cached_property
    def corrected_stems(self) -> set[str]:
        """So that `revew` finds `reviews`, as `review` would."""
        spellings = self.lookup.spellings(f"{EVERYTHING}_words", self.text, self.typos)
        return {words.stem(word) for word in spellings}

    def whole(self, zone: str) -> BitMap:
        """Those that hold the very word, in any inflection, joined or apart."""
        joined = (self.lookup.holding(f"{zone}_stems", stem) for stem in self.stems)
        apart = (self.lookup.holding(where, self.stems[0]) for where in COMPOUNDS[zone])
        return _union([*joined, *apart])

    def within(self, zone: str) -> BitMap:
        if zone not in self._found:
            self._found[zone] = _union([self.whole(zone), *self._loosely(zone)])
        return self._found[zone]

    def _loosely(self, zone: str) -> Iterator[BitMap]:
        if self.halves:
            first, second = (self.lookup.holding(f"{zone}_stems", it) for it in self.halves)
            yield first & second
        if self.unfinished and len(self.text) <= START_LETTERS:
            yield self.lookup.holding(STARTS[zone], self.text)
        elif self.unfinished:
            yield self.lookup.completing(f"{zone}_words", self.text)
        if self.unfinished_compound:
            yield from (self.lookup.completing(where, self.text) for where in COMPOUNDS[zone])
        if self.typos:
            yield from (self.lookup.holding(f"{zone}_stems", it) for it in self.corrected_stems)
            if not self.corrected_stems or (self.mistyped_prefix and zone == EVERYTHING):
                yield self.lookup.near(f"{zone}_words", self.text, self.typos, self.mistyped_prefix)
            elif zone == EVERYTHING:
                # A slip in the first letters is less likely. Beside likelier ones it counts only
                # for a common word, and as a README's.
                yield self.lookup.common_near(f"{zone}_words", self.text, self.typos)


@dataclass(frozen=True)
class Match:
    packages: BitMap
    merits: list[Merit]  # the weightiest first
    scores: Callable[[], dict[int, float]]  # BM25, for those that hold every word whole


def match(lookup: Lookup, text: str) -> Match:
    read = [_mended(word) for word in _read(lookup, words.split(text))]
    exact = [lookup.holding(name, literal(text)) for name in ("handle", "slug", "name")]
    if not read:
        return Match(_union(exact), [], dict)
    exact.append(lookup.holding("phrase", phrase(text)))
    packages = _union([_every(Word.within, read, EVERYTHING), *exact])

    merits: list[Merit] = [it.copy for it in exact if it]
    if typos := max(word.typos for word in read):
        merits.append(partial(_every, Word.whole, read, EVERYTHING))
        merits.append(partial(lookup.near, "phrase", phrase(text), typos))
    for zone in (TITLE, SUMMARY):
        merits += [partial(_every, held, read, zone) for held in (Word.whole, Word.within)]
    if len(read) > 1:
        merits += [partial(_some, read, zone) for zone in (TITLE, SUMMARY)]
        merits.append(partial(_side_by_side, lookup, read))
    merits.append(partial(_every, Word.whole, read, EVERYTHING))
    return Match(packages, merits, partial(_scores, lookup, read, packages))


def _every(held: Callable[[Word, str], BitMap], read: Iterable[Word], zone: str) -> BitMap:
    return reduce(and_, (held(word, zone) for word in read))


def _some(read: Iterable[Word], zone: str) -> BitMap:
    return _union(word.within(zone) for word in read)


def _side_by_side(lookup: Lookup, read: Iterable[Word]) -> BitMap:
    pairs = {stem for word in read for stem in word.stems[1:]}
    return _union(lookup.holding(where, it) for where in COMPOUNDS[SUMMARY] for it in pairs)


def _union(sets: Iterable[BitMap]) -> BitMap:
    # Most are empty, and a lone set needs no copy.
    return reduce(or_, [it for it in sets if it] or [BitMap()])


def _scores(lookup: Lookup, read: list[Word], packages: BitMap) -> dict[int, float]:
    def in_any_zone(stem: str) -> Query:
        return postings.any_of(postings.term(f"{zone}_stems", stem) for zone in ZONES)

    query = postings.all_of(in_any_zone(word.stems[0]) for word in read)
    return postings.scores(lookup.searcher, query, len(packages))


def _read(lookup: Lookup, texts: list[str]) -> list[Word]:
    """Stop words count only where there is nothing else."""
    read = []
    for before, text, after in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        joined = (before and words.compound(before, text), after and words.compound(text, after))
        read.append(Word(lookup, text, tuple(filter(None, joined)), unfinished=not after))
    return [word for word in read if not words.is_stop_word(word.text)] or read


def _mended(word: Word) -> Word:
    """The word as typed if that finds something, else its nearest reading that does."""
    if words.is_language(word.text):  # C# is no typo of F#
        return word
    found = len(word.within(EVERYTHING))
    if not found:
        return next((it for it in _readings(word) if it.within(EVERYTHING)), word)
    if found <= _STRAY_READMES and len(word.text) >= _TYPO_LETTERS[1] and not word.within(SUMMARY):
        corrected = replace(word, typos=1)
        if len(corrected.within(SUMMARY)) >= found * _STRAY_RATIO:
            return corrected
    return word


def _readings(word: Word) -> Iterator[Word]:
    text, finished = word.text, replace(word, unfinished=False)
    if not word.unfinished:
        yield replace(word, unfinished=True)
    if len(text) > _LONGEST_CORRECTED:
        return
    if len(text) >= _TYPO_LETTERS[1]:
        yield replace(finished, typos=1)
    for cut in range(_SHORTEST_HALF, len(text) - _SHORTEST_HALF + 1):
        halves = words.stem(text[:cut]), words.stem(text[cut:])
        if all(word.lookup.searcher.doc_freq(f"{EVERYTHING}_stems", it) for it in halves):
            yield replace(finished, halves=halves)
    if len(text) >= _TYPO_LETTERS[2]:
        yield replace(finished, typos=2)
    if word.unfinished and len(text) > _TYPO_LETTERS[1]:
        yield replace(finished, unfinished_compound=True)
        yield replace(finished, typos=1, mistyped_prefix=True)
