"""Whether a value belongs to something else that the model wrote: a program, or a tool call in text."""

import re
from bisect import bisect
from functools import cached_property

_LANGUAGES = """
    python3? py javascript js jsx typescript ts tsx java kotlin scala c cpp c\\+\\+ csharp c\\# go rust ruby php perl
    lua r swift dart sql bash sh shell console zsh powershell html css tool_code"""
_PARAMETER = r"[^<>\s/]{0,20}?(?:param(?:eter)?|arg(?:ument|_key|_value)?)"
_ENCLOSURE = re.compile(
    rf"(?:```|~~~)(?i:{'|'.join(_LANGUAGES.split())})[ \t]*\r?\n(?P<code>.*?)(?:```|~~~|(?=</think)|\Z)"
    rf"""|<{_PARAMETER}(?:=|(?: [^<>]{{0,60}})? name=|(?<=_key)>)["']?(?P<name>[\w.-]+)"""
    r"(?:</\w*arg_key>\s*<\w*arg_value)?[^<>]{0,80}>"
    rf"(?P<parameter>.*?)(?=</?(?:{_PARAMETER}\b|function|think)|\Z)",
    re.DOTALL,
)
_FILLER = re.compile(r"(?:[\s;]|(?:#|//)[^\n]*)*")
_REACH = 200
_ASSIGNED = re.compile(
    r"""(?:\A|[\n;`(,])[ \t]*(?:(?:export|const|let|var) )*[A-Za-z_$][\w.\[\]"']*(?:: ?[\w\[\], ]+)? ?=\Z"""
    r"|\n[ \t]+return\Z|==\Z| (?:-d|--data)\Z"
)
_CALLED = re.compile(r"\w\((?:[^()`]|\([^()]*\))*\Z")
_ENDS_ARGUMENT = re.compile(r"""["']{0,3}\s*(?:\)|,[^()\n]{0,200}[()]|,\s*\n)""")


class Enclosures:
    def __init__(self, text: str, key: str | None) -> None:
        """The parameter that is named `key` holds the answer's list."""
        self._text, self._key = text, key

    def hold(self, start: int, end: int) -> bool:
        """A fence for some language around nothing but the value is only wrapping."""
        text, (starts, blocks) = self._text, self._blocks
        if (at := bisect(starts, start)) and start < (block := blocks[at - 1]).end():
            opens, closes = block.span("parameter" if block["name"] else "code")
            is_alone = _ends_at(text, opens, start) and _ends_at(text, min(end, closes), closes)
            return not (is_alone and block["name"] in (None, self._key))
        before = text[max(0, start - _REACH) : start].rstrip("\"' \t\r\n")
        if before.endswith(("=", "return", "-d", "-data")):
            return _ASSIGNED.search(before) is not None
        return bool("(" in before and _ENDS_ARGUMENT.match(text, end) and _CALLED.search(before))

    @cached_property
    def _blocks(self) -> tuple[list[int], list[re.Match[str]]]:
        has_any = any(mark in self._text for mark in ("```", "~~~", "<"))
        blocks = list(_ENCLOSURE.finditer(self._text)) if has_any else []
        return [block.start() for block in blocks], blocks


def _ends_at(text: str, start: int, end: int) -> bool:
    """Whether only white space and comments stand between the two."""
    filler = _FILLER.match(text, start, min(end, start + _REACH * 10))
    return filler is not None and filler.end() == end and "#" not in text[start:end].rpartition("\n")[2]
