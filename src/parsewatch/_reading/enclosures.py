"""Whether a value belongs to something else that the model wrote: a program, or a tool call in text."""

import re
from typing import NamedTuple

_LANGUAGES = """
    python3? py javascript js jsx typescript ts tsx java kotlin scala c cpp c\\+\\+ csharp c\\# go rust ruby php perl
    lua r swift dart sql bash sh shell console zsh powershell html css tool_code"""
_PARAMETER = r"[^<>\s/]{0,20}?(?:param(?:eter)?|arg(?:ument|_key|_value)?)"
_LANGUAGE = rf"(?i:{'|'.join(_LANGUAGES.split())})[ \t]*\r?\n"
_OPENS = re.compile(
    rf"""```{_LANGUAGE}|~~~{_LANGUAGE}|<{_PARAMETER}(?:=|(?: [^<>]{{0,60}})? name=|(?<=_key)>)["']?(?P<name>[\w.-]+)"""
    r"(?:</\w*arg_key>\s*<\w*arg_value)?[^<>]{0,80}>"
)
_ENDS_CODE = re.compile(r"```|~~~|</think")
_ENDS_PARAMETER = re.compile(rf"</?(?:{_PARAMETER}\b|function|think)")
_FILLER = re.compile(r"(?:[\s;]|(?:#|//)[^\n]*)*")
_REACH = 200
_ASSIGNED = re.compile(
    r"""(?:\A|[\n;`(,])[ \t]*(?:(?:export|const|let|var) )*[A-Za-z_$][\w.\[\]"']*(?:: ?[\w\[\], ]+)? ?=\Z"""
    r"|\n[ \t]+return\Z|==\Z| (?:-d|--data)\Z"
)
_CALLED = re.compile(r"\w\((?:[^()`]|\([^()]*\))*\Z")
_ENDS_ARGUMENT = re.compile(r"""["']{0,3}\s*(?:\)|,[^()\n]{0,200}[()]|,\s*\n)""")


class _Block(NamedTuple):
    opens: int
    closes: int
    name: str | None
    """A parameter's. Code has none."""


class Enclosures:
    """It is asked about a text's values in their order."""

    def __init__(self, text: str, key: str | None) -> None:
        """The parameter that is named `key` holds the answer's list."""
        self._text, self._key = text, key
        self._block = _Block(0, 0, None)
        self._searched_to = 0

    def hold(self, start: int, end: int) -> bool:
        """A fence for some language around nothing but the value is only wrapping."""
        text, block = self._text, self._last_block_before(start)
        self._searched_to = max(self._searched_to, end)
        if start < block.closes:
            is_alone = _ends_at(text, block.opens, start) and _ends_at(text, min(end, block.closes), block.closes)
            return not (is_alone and block.name in (None, self._key))
        before = text[max(0, start - _REACH) : start].rstrip("\"' \t\r\n")
        if before.endswith(("=", "return", "-d", "-data")):
            return _ASSIGNED.search(before) is not None
        return bool("(" in before and _ENDS_ARGUMENT.match(text, end) and _CALLED.search(before))

    def _last_block_before(self, start: int) -> _Block:
        while opener := _OPENS.search(self._text, self._searched_to, start):
            closer = (_ENDS_PARAMETER if opener["name"] else _ENDS_CODE).search(self._text, opener.end())
            self._searched_to = closer.start() if closer else len(self._text)
            self._block = _Block(opener.end(), self._searched_to, opener["name"])
        return self._block


def _ends_at(text: str, start: int, end: int) -> bool:
    """Whether only white space and comments stand between the two."""
    filler = _FILLER.match(text, start, min(end, start + _REACH * 10))
    return filler is not None and filler.end() == end and "#" not in text[start:end].rpartition("\n")[2]
