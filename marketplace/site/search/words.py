"""How text becomes search terms, alike for packages and for queries."""

import re
import unicodedata
from itertools import pairwise

from tantivy import Filter, Index, TextAnalyzerBuilder, Tokenizer

# Punctuation only separates words, so `c++` and `f#` are spelled out first.
_SPELLED = {"++": "plusplus", "#": "sharp"}
_LANGUAGE_SIGN = re.compile(r"(?:\+\+(?<=\b[a-z]\+\+)|#(?<=\b[a-z]#))")
_LONGEST_WORD_BYTES = 256

# Marks that people leave out when they type: Latin, Greek and Cyrillic accents, Hebrew and
# Arabic vowel points. Other scripts' marks tell words apart, and stay.
_ACCENTS = re.compile(r"[\u0300-\u036f\u05b0-\u05bd\u064b-\u0655\ud800-\udfff]")

# Scripts whose words run together: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = re.compile(
    r"[\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff"
    r"\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+"
)


def _tokens() -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    return builder.filter(Filter.ascii_fold()).filter(Filter.remove_long(_LONGEST_WORD_BYTES))


# The index runs these over `indexable` text. Prefixes and typos need words that are not stemmed.
ANALYZERS = {
    "words": _tokens().build(),
    "stems": _tokens().filter(Filter.stemmer("english")).build(),
}

# English function words. Tantivy's own list is too short for a whole sentence: it keeps "how do I".
_STOP_WORDS = """
    a an the this that these those some any each such
    i me my we us our you your he him his she her it its they them their
    what which who whom whose how when where why there here
    am is are was were be been being have has had do does did
    can could will would shall should may might must s t m d ll ve re
    and or but if then than so as not no also just too very
    of at by for with about into to from in on
    please want need like
"""
_STOP = frozenset(_STOP_WORDS.split())
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def configured(index: Index) -> Index:
    index.config_reader(reload_policy="manual")
    for name, analyzer in ANALYZERS.items():
        index.register_tokenizer(name, analyzer)
    return index


def fold(text: str) -> str:
    """Without case, accents or width."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart))


def indexable(text: str) -> str:
    """Folded, with unspaced scripts as characters and pairs, so that any substring finds them."""
    folded = _spelled(text)
    if folded.isascii():
        return folded
    return _UNSPACED.sub(lambda run: " ".join(["", *run[0], *_pairs(run[0]), ""]), folded)


def split(text: str) -> list[str]:
    """The words of a query. An unspaced script gives each pair of characters."""
    spaced = _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0])) or run[0]} ", _spelled(text))
    return ANALYZERS["words"].analyze(spaced)


def stem(word: str) -> str:
    return "".join(ANALYZERS["stems"].analyze(word))


def stems(text: str) -> list[str]:
    """The terms that the index makes of this text."""
    return ANALYZERS["stems"].analyze(indexable(text))


def literal(text: str) -> str:
    return " ".join(fold(text).split())


def phrase(text: str) -> str:
    """`Auto Fix`, `auto-fix` and `autofix` are one phrase."""
    return "".join(split(text))


def without_camel_case(name: str) -> str:
    return _CAMEL_HUMP.sub(" ", name)


def is_stop_word(word: str) -> bool:
    return word in _STOP


def is_language(word: str) -> bool:
    """Whether `split` made this word of a name such as `c++`."""
    return word[1:] in _SPELLED.values()


def unspelled(word: str) -> str:
    """`c++` for `cplusplus`, and nothing for a word that names no such language."""
    return next((word[0] + sign for sign, it in _SPELLED.items() if word[1:] == it), "")


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_UNSPACED.match(word))


def compound(first: str, second: str) -> str:
    """Neighbours as one word, `autofix` for `auto fix`, or nothing where they cannot be one."""
    joined = first + second
    if is_stop_word(first) or _UNSPACED.search(joined):  # "a round" is not "around"
        return ""
    return joined


def compounds(text: str) -> str:
    return " ".join(compound(*pair) for pair in pairwise(split(text)))


def _spelled(text: str) -> str:
    return _LANGUAGE_SIGN.sub(lambda sign: f"{_SPELLED[sign[0]]} ", fold(text))


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]
