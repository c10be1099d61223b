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
_MEANINGFUL = _tokens().filter(Filter.stopword("english")).build()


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
    """The words that a package must hold to match this text."""
    spaced = _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0])) or run[0]} ", _spelled(text))
    return ANALYZERS["words"].analyze(spaced)


def stem(word: str) -> str:
    return "".join(ANALYZERS["stems"].analyze(word))


def is_stop_word(word: str) -> bool:
    return not _MEANINGFUL.analyze(word)


def is_language(word: str) -> bool:
    return word[1:] in _SPELLED.values()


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
