"""A visitor's text as words, each with the terms of the index that stand for it."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product
from operator import itemgetter

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query

from marketplace.site.search import schema, words
from marketplace.site.search.encoder import Encoder
from marketplace.site.search.schema import COMPOUNDS, DESCRIBED, DETAILS, NAME, SUMMARY, WORDS
from marketplace.site.search.snapshot import Snapshot, Terms

# A word in a name counts in the first three, since each holds the one before.
_WEIGHTS = {NAME: 0.4, SUMMARY: 0.7, DESCRIBED: 0.3, DETAILS: 0.2, COMPOUNDS: 0.7}
# Several words describe a task, whose particulars a short listing has no room for.
_TASK_WORDS, _TASK_WEIGHTS = 3, _WEIGHTS | {DESCRIBED: 0.55, DETAILS: 0.5}
_PAIR_WEIGHT = 0.15  # for two words that stand side by side, as in the query
_COMPLETION_WEIGHT = 0.4
# The stemmer leaves `financ` and `financi` apart. In a task, a word that few summaries have also
# scores for stems that begin it or that it begins.
_RELATIVE_WEIGHT, _FEW_SUMMARIES, _SHORTEST_ROOT, _MOST_RELATIVES = 0.55, 100, 4, 4

_TOKEN = re.compile(r"[^\W_]+")

_MOST_COMPLETIONS = 50
_SHORTEST_PREFIX = 3  # of a word that is found as it stands
_SHORT_TEXT = 4  # words
_SHORTEST_HALF = 3
# How many letters a word needs to be allowed so many typos. Shorter ones have too many neighbours.
_TYPO_LETTERS = {1: 5, 2: 9}
_LONGEST_CORRECTED = 64
# A word in so few packages, beside one so many times commoner, is their typo too.
_STRAY_PACKAGES, _STRAY_RATIO = 3, 50


@dataclass
class Word:
    text: str
    # How many documents hold it, by field and stem.
    found: dict[tuple[str, str], int] = field(default_factory=dict)
    completed: dict[tuple[str, str], int] = field(default_factory=dict)  # likewise, longer words
    size: int = 0  # about how many packages hold it

    @cached_property
    def stems(self) -> set[str]:
        return {stem for _, stem in (*self.found, *self.completed)}

    @cached_property
    def completions(self) -> dict[str, tuple[str, ...]]:
        """Stems, by field."""
        by_field = groupby(sorted(self.completed), itemgetter(0))
        return {name: tuple(stem for _, stem in terms) for name, terms in by_field}

    def terms(self, with_details: bool = True) -> Terms:
        """What a package must hold one of."""
        terms = self.terms_in(DESCRIBED) + self.terms_in(COMPOUNDS)
        if SUMMARY in self.completions and DESCRIBED not in self.completions:
            terms += ((SUMMARY, self.completions[SUMMARY]),)
        return terms + self.terms_in(DETAILS) if with_details else terms

    def terms_in(self, field: str) -> Terms:
        whole = tuple((field, (stem,)) for name, stem in self.found if name == field)
        return (*whole, (field, self.completions[field])) if field in self.completions else whole


@dataclass(frozen=True)
class Parsed:
    words: list[Word]  # stop words count only where there is nothing else
    corrected: str  # the text as it was searched for, where that is not as it was typed
    pairs: list[str]  # neighbours that some summary has side by side

    @cached_property
    def found(self) -> list[Word]:
        return [word for word in self.words if word.size]


def parse(snapshot: Snapshot, text: str, model: Encoder | None, may_correct: bool) -> Parsed:
    read, corrected = _read(snapshot, words.split(text)), ""
    if may_correct and (corrections := _corrections(snapshot, read, model)):
        corrected = _TOKEN.sub(lambda it: corrections.get(words.phrase(it[0]), it[0]), text)
        read = _read(snapshot, words.split(corrected))
    joined = map(words.stem, words.compounds(corrected or text).split())
    pairs = [it for it in dict.fromkeys(joined) if snapshot.searcher.doc_freq(COMPOUNDS, it)]
    return Parsed(read, corrected if corrected != text else "", pairs)


def scoring(snapshot: Snapshot, parsed: Parsed, summary_only: bool = False) -> list[Query]:
    """The clauses whose scores add up to a package's BM25."""
    is_task = len(parsed.words) >= _TASK_WORDS
    weights = _TASK_WEIGHTS if is_task else _WEIGHTS
    clauses = [it for word in parsed.words for it in _relatives(snapshot, word)] if is_task else []
    for word in parsed.found:
        rarity = idf(snapshot, word.size)
        for share, terms in ((1, word.found), (_COMPLETION_WEIGHT, word.completed)):
            for (name, stem), size in terms.items():
                if not summary_only or name in (NAME, SUMMARY, COMPOUNDS):
                    # Tantivy reckons rarity field by field, which would favour the emptiest field.
                    boost = share * weights[name] * rarity / idf(snapshot, size)
                    clauses.append(Query.boost_query(schema.term(name, stem), boost))
    return clauses + [
        Query.boost_query(schema.term(COMPOUNDS, it), _PAIR_WEIGHT) for it in parsed.pairs
    ]


def _relatives(snapshot: Snapshot, word: Word) -> list[Query]:
    stem = words.stem(word.text)
    if len(stem) < _SHORTEST_ROOT or word.found.get((SUMMARY, stem), 0) >= _FEW_SUMMARIES:
        return []
    roots = (stem[:end] for end in range(_SHORTEST_ROOT, min(len(stem), _LONGEST_CORRECTED)))
    sizes = {it: size for it in roots if (size := snapshot.searcher.doc_freq(SUMMARY, it))}
    sizes.update(snapshot.searcher.terms_with_prefix(SUMMARY, stem, limit=_MOST_RELATIVES))
    return [
        # No relative counts as rarer than the word itself.
        Query.boost_query(
            schema.term(SUMMARY, it),
            _RELATIVE_WEIGHT * min(1, idf(snapshot, word.size) / idf(snapshot, size)),
        )
        for it, size in sizes.items()
        if it not in word.stems
    ]


def idf(snapshot: Snapshot, size: int) -> float:
    """BM25's weight for a term that so many documents hold."""
    return math.log(1 + (max(snapshot.size - size, 0) + 0.5) / (size + 0.5))


def _read(snapshot: Snapshot, texts: list[str]) -> list[Word]:
    only_stop_words = all(map(words.is_stop_word, texts))
    read: dict[str, Word] = {}
    for before, text, after in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        if only_stop_words or not words.is_stop_word(text):
            joined = (
                before and words.compound(before, text),
                after and words.compound(text, after),
            )
            word = _looked_up(snapshot, text, [it for it in joined if it])
            # The last word may be unfinished, and in a short text any unknown one may be.
            if not after or (not word.size and len(texts) <= _SHORT_TEXT):
                _complete(snapshot, word)
            read.setdefault(words.stem(text), word)
    return list(read.values())


def _looked_up(snapshot: Snapshot, text: str, joined: list[str]) -> Word:
    word, count = Word(text), snapshot.count
    own = words.stem(text)
    for stem in (own, *map(words.stem, joined)):
        sizes = {name: count(name, stem) for name in (DESCRIBED, DETAILS)}
        if sizes[DESCRIBED]:
            sizes |= {name: count(name, stem) for name in (NAME, SUMMARY)}
        if stem == own:
            sizes[COMPOUNDS] = count(COMPOUNDS, stem)
        word.found |= {(name, stem): size for name, size in sizes.items() if size}
        word.size += max(sizes.values())
    return word


def _complete(snapshot: Snapshot, word: Word) -> None:
    """A word that is found is completed only in summaries, where few others begin with it."""
    if words.is_language(word.text) or (word.size and len(word.text) < _SHORTEST_PREFIX):
        return

    def beginning(name: str) -> dict[str, int]:
        found = snapshot.searcher.terms_with_prefix(name, word.text, limit=_MOST_COMPLETIONS)
        return {term: size for term, size in found if term != word.text}

    if word.size:
        longer, fields = beginning(SUMMARY), [NAME, SUMMARY]
    elif longer := {words.stem(it): size for it, size in beginning(WORDS).items()}:
        fields = [NAME, SUMMARY, DESCRIBED, DETAILS]
    else:
        longer, fields = beginning(COMPOUNDS), [COMPOUNDS]
    if longer:
        sizes = {it: snapshot.searcher.doc_freq(*it) for it in product(fields, longer)}
        word.completed = {term: size for term, size in sizes.items() if size}
        word.size = word.size or sum(longer.values())


def _corrections(snapshot: Snapshot, read: list[Word], model: Encoder | None) -> dict[str, str]:
    """None where some word would stay unknown: then the others are likely real words too."""
    corrections = {}
    for word in read:
        if model and model.is_word(word.text):
            continue
        if meant := _correction(snapshot, word):
            corrections[word.text] = meant
        elif not word.size:
            return {}
    return corrections


def _correction(snapshot: Snapshot, word: Word) -> str:
    """What was probably meant, or nothing where the word should stand."""
    text = word.text
    if not _TYPO_LETTERS[1] <= len(text) <= _LONGEST_CORRECTED or not text.isalpha():
        return ""
    if word.size > _STRAY_PACKAGES or any(name in (SUMMARY, COMPOUNDS) for name, _ in word.found):
        return ""
    if words.is_language(text):
        return ""
    spelling = _nearest_spelling(snapshot, text, max(1, word.size * _STRAY_RATIO))
    return spelling or ("" if word.size else _two_words(snapshot, text))


def _nearest_spelling(snapshot: Snapshot, text: str, least_size: int) -> str:
    """The closest word with the same first letter, and the commonest of those."""
    typos = max(count for count, letters in _TYPO_LETTERS.items() if len(text) >= letters)
    for start in (text[:2], text[:1]):  # the first is quicker, and nearly always enough
        alike = [
            it for it, _ in snapshot.searcher.terms_with_prefix(WORDS, start)
        ]  # commonest first
        close = process.extract(text, alike, scorer=OSA.distance, score_cutoff=typos)
        for spelling, _, _ in close:
            if snapshot.count(WORDS, spelling) >= least_size and not words.is_stop_word(spelling):
                return str(spelling)
    return ""


def _two_words(snapshot: Snapshot, text: str) -> str:
    """`pre commit` for `precommit`, where one package's listing or README has both.

    Prompts do not count: a long one holds `key` and `chain` with no keychain in it.
    """
    for cut in range(_SHORTEST_HALF, len(text) - _SHORTEST_HALF + 1):
        halves = text[:cut], text[cut:]
        if (
            not any(map(words.is_stop_word, halves))
            and all(snapshot.count(WORDS, half) for half in halves)
            and snapshot.best(
                schema.all_of(schema.term(DESCRIBED, words.stem(it)) for it in halves), 1
            )
        ):
            return " ".join(halves)
    return ""
