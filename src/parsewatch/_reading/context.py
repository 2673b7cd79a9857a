"""What the words around a value say about it: prose, an aside, an example, or an answer."""

import re
from enum import IntEnum

from parsewatch._reading.brackets import HOLDS_OBJECT, QUOTE

_REACH = 80
_FENCE_OR_TAG = r"(?:``` ?\w*|[\w|/｜]>|\[/?[A-Z_]+\]|\|\w+\||▷|\*\*)"
_STARTS_LINE = re.compile(rf"(?:\A|[\r\n]|[ \t]{{40}}|{_FENCE_OR_TAG})[ \t\ufeff]*[\"'`]?\Z")
_ENDS_LINE = re.compile(r"[\"'`]?[ \t]*(?:\Z|[\r\n<]|``|\*\*|\[/[A-Z_]+\])")
_ENDS_SENTENCE = re.compile(r"`?\.?[ \t]*(?:\Z|[\r\n])")
_CITATION = re.compile(r"\[\d{1,4}(?:, ?\d{1,3}){0,9}\]")
_CITES = re.compile(r"(?:sources?|references?|refs?|citations?|see|notes?)\W*\Z", re.IGNORECASE)
_HOLDS_WORDS = re.compile(QUOTE)
_INTRODUCED = re.compile(r"(?::|\bis|\bare)[\s`]*\Z")
_FENCES = re.compile(r"```\w*")
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?](?:\s|\Z)")
# The ways to begin or end a sentence that introduces an example. "As in your example:" introduces an answer.
_EXAMPLE = re.compile(
    r"\A\W*for (?:example|instance)\b"
    r"|\b(?:for (?:example|instance)|e\.g\.?|such as|something like)(?:,? like \w+)?\W*\Z"
    r"|\b(?:here|below)(?: is|['’]s| are) (?:an?|some) (?:\w+ )?examples?\b"
    r"|\A\W*(?:an )?(?:examples?|sample)(?: (?:json|output|input|response|answer|format|usage|\d))*"
    r"(?: is| would be)?\W*\Z"
)
_FORMAT = re.compile(
    r"(?:\A\W*|, |\b(?:but|because) )(?:the )?(?:(?:expected|required|requested|desired) )?(?:json |output )*"
    r"(?:format|schema|template)(?<!json format(?=\W*\Z))(?: is| was| (?:should|must) be| looks like)?"
    r"(?: this| as follows)?\W*\Z"
    r"|\A\W*(?:please )?(?:use|send|provide)\b.*\b(?:this|following) format\W*\Z"
)


class Standing(IntEnum):
    """How much a bracketed stretch looks like the answer."""

    PROSE = 0
    ASIDE = 1
    """It can be the answer only where nothing stands out more, like the list in `Tags: ["a"].`"""
    ANSWER = 2


def standing(text: str, start: int, end: int) -> Standing:
    if HOLDS_OBJECT.search(text, start, end):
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


def lead(text: str, start: int, since: int = 0) -> str:
    """The line of words that leads up to `start`, in lower case. It does not reach back past `since`."""
    words = _FENCES.sub("", text[max(since, start - 2 * _REACH) : start])
    return words.rstrip(" \t\r\n`*").rpartition("\n")[2].lower()


def is_example(words: str, after_example: str | None = None, *, after_answer: bool = False) -> bool:
    """Whether the `lead` of a value plainly calls it an example. `after_example` is the lead of one just before it."""
    if after_example is not None and (words.strip(" ,:") in ("or", "and") or (not words and after_example[-1] == ":")):
        return True
    sentence = _SENTENCE_END.split(words)[-1]
    # After an answer, "the format should be" may be its correction.
    return bool(_EXAMPLE.search(sentence) or (not after_answer and _FORMAT.search(sentence)))


def is_citation(text: str, start: int, end: int) -> bool:
    return _CITATION.fullmatch(text, start, end) is not None
