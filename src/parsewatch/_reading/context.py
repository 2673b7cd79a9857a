"""What the text around a bracket says about it: prose, an aside, a piece of something, or an answer."""

import re
from enum import IntEnum

_QUOTE = "[\"'“”‘’]"
_COMMENT = r"//|/\*"
_NUMBER = r"[-\d.eE+,\s]"

# "{spring restock}" and "[0, 1)" open nothing.
OBJECT_OPENS = (
    rf"""\{{(?<!\\boxed\{{)(?=\s*(?:{_QUOTE}|\}}|\Z|\\["n]|\\\Z|{_COMMENT}|#\s|\[\s*[{{"]|\{{{{1,200}}\s*(?:{_QUOTE}|\Z)|\{{{{200}}"""
    rf"""|(?:(?:\.\.\.|…)\s*)?,\s*"|[\w$@`][^{{}}\[\]:"\n]{{0,60}}(?:"?\s*[:：]|=\s*\[)|\*+"))"""
)
ARRAY_OPENS = (
    rf"""\[(?=\s*(?:[\[\]{{]|{_QUOTE}|\Z|\\["n]|\\\Z|{_COMMENT}|(?:\.\.\.|…)\s*,|\w{{1,40}},\s*\{{\s*{_QUOTE}"""
    rf"""|(?:true|false|null|True|False|None|NaN)\s*(?:[,\]]|\Z)|(?:t|tr|tru|f|fa|fal|fals|n|nu|nul)\Z"""
    rf"""|[-\d]{_NUMBER}{{0,400}}?(?:\]|\Z|,\s*(?:["{{\[]|true|false|null|\.\.\.|[tfn][a-z]{{0,3}}\Z))"""
    rf"""|[-\d]{_NUMBER}{{400}}))"""
)

_REACH = 80
_FENCE_OR_TAG = r"(?:``` ?\w*|[\w|/｜]>|\[/?[A-Z_]+\]|\|\w+\||▷|\*\*)"
_STARTS_LINE = re.compile(rf"(?:\A|[\r\n]|[ \t]{{40}}|{_FENCE_OR_TAG})[ \t\ufeff]*[\"'`]?\Z")
_ENDS_LINE = re.compile(r"[\"'`]?[ \t]*(?:\Z|[\r\n<]|``|\*\*|\[/[A-Z_]+\])")
_ENDS_SENTENCE = re.compile(r"`?\.?[ \t]*(?:\Z|[\r\n])")
_CITATION = re.compile(r"\[\d{1,4}(?:, ?\d{1,3}){0,9}\]")
_CITES = re.compile(r"(?:sources?|references?|refs?|citations?|see|notes?)\W*\Z", re.IGNORECASE)
_HOLDS_OBJECT = re.compile(r"\{\s*[^\s}]|\{\s*\Z")
_HOLDS_WORDS = re.compile(_QUOTE)
_INTRODUCED = re.compile(r"(?::|\bis|\bare)[\s`]*\Z")
_AFTER_KEY = re.compile(r"""(?P<alone>(?:\A|[\n,{])\s*"[^"\n]*)?"\s*:\s*\Z""")
_AFTER_ENTRY = re.compile(r"(?:\}|(?<!\d)\])\s*,\Z")
_MORE_JSON = re.compile(
    r"""\s*(?:,\s*(?:\{\s*["']|"[^"\n]{0,80}"\s*[,\]])|(?:,\s*)?"[^"\n]{0,80}"\s*:"""
    r"""|(?P<closer>[}\]])(?:[\s}\]]{0,20}(?P<more>,))?)"""
    # The rest of a string, which a stray quote ended early.
    r"""|[^\n{\[]{1,200}"(?:\s*[}\]]|,\s*"[^"\n]{0,80}"\s*:)"""
)
_EMPTY_TAIL = re.compile(r"\s*,\s*\Z")


class Standing(IntEnum):
    """How much a bracketed stretch looks like the answer."""

    PROSE = 0
    ASIDE = 1
    """It can be the answer only where nothing stands out more, like the list in `Tags: ["a"].`"""
    ANSWER = 2


def standing(text: str, start: int, end: int) -> Standing:
    if _HOLDS_OBJECT.search(text, start, end):
        return Standing.ANSWER
    before = text[max(0, start - _REACH) : start]
    set_apart = _ENDS_LINE.match(text, end) and _STARTS_LINE.search(before if start <= _REACH else f".{before}")
    if is_citation(text, start, end):
        is_offered = set_apart or (_ENDS_SENTENCE.match(text, end) and _INTRODUCED.search(before))
        return Standing.ASIDE if is_offered and not _CITES.search(before) else Standing.PROSE
    if set_apart:
        return Standing.ANSWER
    is_subscript = before[-1:].isalnum() or before.endswith(("]", ")", "_", "\\"))
    if is_subscript or text[start:end] == "[ ]":
        return Standing.PROSE
    if before.rstrip().endswith(":") or _HOLDS_WORDS.search(text, start, end) or _ENDS_SENTENCE.match(text, end):
        return Standing.ASIDE
    return Standing.PROSE


def lead(text: str, start: int) -> str:
    """The words that lead up to `start` on their line, in lower case."""
    return text[max(0, start - _REACH) : start].rstrip(" \t\r\n`*").rpartition("\n")[2].lower()


def is_citation(text: str, start: int, end: int) -> bool:
    return _CITATION.fullmatch(text, start, end) is not None


def is_piece(text: str, start: int, end: int) -> bool:
    """Whether a valid value is part of a larger one, which lost its head or closed too early."""
    before = text[max(0, start - _REACH) : start].rstrip()
    after = _MORE_JSON.match(text, end)
    if before.endswith(",") and _AFTER_ENTRY.search(before):
        return text[start] == "{" or bool(after or _HOLDS_OBJECT.search(text, start, end))
    if before.endswith(":") and (key := _AFTER_KEY.search(before)):
        return bool(after or key["alone"] is not None or _EMPTY_TAIL.match(text, end))
    if after is None:
        return False
    # A closer typed twice takes nothing away from the value.
    return after["closer"] != text[end - 1] or after["more"] is not None or before.endswith(",")
