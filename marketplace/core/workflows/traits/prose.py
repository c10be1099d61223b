"""A prompt as sentences, and whether a sentence asks for a thing or rules it out."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.traits.passages import Passage

_HEADING = re.compile(r"(#{1,6})\s")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_FENCE = ("```", "~~~")
_TAG = re.compile(r"</?[\w-]+>")
# Each alternative starts with its mark and then looks back, which is many times faster to search.
_EMPHASIS = re.compile(
    r"\*\*|_(?<!\w_)_?(?=\w)|_(?<=[^\W_]_)_?(?!\w)|\*(?<!\S\*)(?=\w)|\*(?<=\w\*)"
)
_SENTENCE_END = re.compile(r"[.!?。](?:(?<=。)|(?<!e\.g.)(?<!i\.e.)(?<!etc.)(?<![ .].)\s+)")
_CONTEXT = 200  # characters of a sentence, on each side of a match, that can change its sense

_NEGATIVE = (
    r"(?:do|does|must|should|shall|may|will|can|need|are) ?not|(?:do|must|should|wo|ca)n['’]?t"
    r"|never|avoid|refrain from|forbidden|prohibited|disallowed|not (?:allowed|permitted|to)"
)
# A heading or lead-in that forbids what follows. "Do not edit tests:" forbids only what it names.
_FORBIDS_LIST = re.compile(
    rf"\b(?:{_NEGATIVE}|don['’]?ts|out of scope|non-goals|not your job|off.limits)"
    r"(?:[ ,]+(?:ever|do|run|use|call|to|any|of|the|these|this|following|list|commands?|things?"
    r"|actions?|operations?|yourself|under|circumstances)){0,7}\W{0,4}$"
)
_NEGATION = re.compile(
    rf"\b(?:{_NEGATIVE}|no need to|instead of|rather than|under no|neither|nor"
    r"|não|nunca|jamais|nicht|niemals|не)\b(?! (?:forget|hesitate|fail to))"
    r"|\b(?:no|not|without|skip)(?: (?:run|use|running|using|hagas|ejecutes|uses))?[ `]+$"
    r"|❌|🚫|不要|禁止|不得|不准|切勿"
)
_NEGATION_AFTER = re.compile(
    r"` (?:is|was|takes)\b"  # the command is talked about
    r"|[^,;.—]{0,40}?(?:\b(?:is|are|will be) (?:strictly )?(?:forbidden|prohibited|blocked|denied"
    r"|disabled|not (?:allowed|permitted|needed|your)|(?:done|handled) (?:by|for you|later))"
    r"|\bwill fail\b|しない|禁止)"
)
_CLAUSE_END = re.compile(r";|[—–]| --? |\b(?:but|so|otherwise|just)\b|\binstead\b(?! of)|, then\b")
_CONDITION = re.compile(r"^\W*(?:if|when|once|unless|after|before)\b[^,:]*(?:[,:]|\bthen\b)")
_ASIDE = re.compile(r"\([^()]*\)")
_SOMEONE_ELSE = re.compile(
    r"\b(?:host|orchestrator|harness|runner|supervisor|wrapper|humans?|maintainers?|script"
    r"|workflow|pipeline|user|operator|(?:another|separate|later) (?:agent|step|phase)|someone|i)"
    r" (?:will|would|then|handles|does|runs|pushes|opens|creates|closes|merges|reviews?)\b"
)


@dataclass
class _Block:
    """A heading, paragraph or list item, or one command of a code block."""

    line: int
    indent: int
    lines: list[str]
    is_listed: bool = False  # an item or code, which a lead-in may govern
    is_code: bool = False
    level: int = 0  # of a heading
    in_comment: bool = False


def sentences(file: str, text: str) -> Iterator[Passage]:
    section = 0
    forbidding_heading: _Block | None = None
    lead_in: _Block | None = None
    for block in _blocks(text):
        if block.level:
            section, lead_in = block.line, None
            if forbidding_heading and block.level <= forbidding_heading.level:
                forbidding_heading = None
        elif lead_in and not _follows(block, lead_in):
            lead_in = None
        forbidden = bool(lead_in or (forbidding_heading and block.is_listed))
        joined = " ".join(block.lines)
        starts = list(accumulate(len(line) + 1 for line in block.lines[:-1]))
        ends = [] if block.is_code else [match.end() for match in _SENTENCE_END.finditer(joined)]
        for start, end in zip([0, *ends], [*ends, len(joined)], strict=True):
            first, last = bisect_right(starts, start), bisect_right(starts, end)
            yield Passage(
                "comment" if block.in_comment else "sentence",
                joined[start:end],
                SourceLine(file, block.line + first),
                forbidden,
                section,
                tuple(offset - start for offset in starts[first:last]),
            )
        ending = joined[-_CONTEXT:].lower()
        if block.level and _FORBIDS_LIST.search(ending) and " and don" not in ending:
            forbidding_heading = forbidding_heading or block
        elif not lead_in and not block.is_code and _FORBIDS_LIST.search(ending):
            lead_in = block if ending.endswith(":") or len(ending.split()) <= 3 else None


def is_asked_for(passage: Passage, start: int, end: int) -> bool:
    """Whether the agent is to do what this part of a sentence names. Commands always run."""
    if not passage.is_prose:
        return True
    if passage.forbidden or _NEGATION_AFTER.match(passage.text[end : end + _CONTEXT].lower()):
        return False
    before = _ASIDE.sub("", passage.text[max(start - _CONTEXT, 0) : start].lower())
    clause = _CONDITION.sub("", _CLAUSE_END.split(before)[-1])
    return not (_NEGATION.search(clause) or _SOMEONE_ELSE.search(clause))


def _follows(block: _Block, lead_in: _Block) -> bool:
    return block.indent > lead_in.indent or (block.is_listed and not lead_in.is_listed)


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    in_fence = in_comment = continues = False
    for number, written in enumerate(text.split("\n"), start=1):
        line = written.strip().lstrip("> ")
        indent = len(written) - len(written.lstrip())
        opens_comment = not in_fence and line.startswith("<!--")
        in_comment = in_comment or opens_comment
        if line.startswith(_FENCE) and "```" not in line.lstrip("`"):
            in_fence, continues = not in_fence, False
        elif not line or _TAG.fullmatch(line):
            continues = False
        elif in_fence:
            if not continues:
                blocks.append(_Block(number, indent, [], True, True, in_comment=in_comment))
            blocks[-1].lines.append(line.removesuffix("\\"))
            continues = line.endswith("\\")
        else:
            heading, item = _HEADING.match(line), _ITEM.match(line)
            if heading or item or opens_comment or not continues or line.startswith(("|", "!`")):
                level = len(heading[1]) if heading else 0
                blocks.append(_Block(number, indent, [], bool(item), False, level, in_comment))
            marker = heading or item
            blocks[-1].lines.append(_EMPHASIS.sub("", line[marker.end() if marker else 0 :]))
            continues = not heading
        if in_comment and "-->" in line:
            in_comment = continues = False
    return blocks
