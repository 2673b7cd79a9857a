"""Which brackets open JSON, and whether a valid value is only a piece of a larger one."""

import re

QUOTE = "[\"'“”‘’]"
_COMMENT = r"//|/\*"
_NUMBER = r"[-\d.eE+,\s]"
_BARE_KEY = r"""[\w$@`](?:[^{}\[\]:"\n.,]|\.\w){0,60}"""

# "{spring restock}" and "[0, 1)" open nothing.
OBJECT_OPENS = (
    rf"""\{{(?<!\\boxed\{{)(?=\s*(?:{QUOTE}|\}}|\Z|\\["n]|\\\Z|{_COMMENT}|#\s|\[\s*[{{"]|\{{{{1,200}}\s*(?:{QUOTE}|\Z)|\{{{{200}}"""
    rf"""|(?:(?:\.\.\.|…)\s*)?,\s*"|{_BARE_KEY}(?:"?\s*[:：]|=\s*\[)|\*+"))"""
)
ARRAY_OPENS = (
    rf"""\[(?=\s*(?:[\[\]{{]|{QUOTE}|\Z|\\["n]|\\\Z|{_COMMENT}|(?:\.\.\.|…)\s*,|\w{{1,40}},\s*\{{\s*{QUOTE}"""
    rf"""|(?:true|false|null|True|False|None|NaN)\s*(?:[,\]]|\Z)|(?:t|tr|tru|f|fa|fal|fals|n|nu|nul)\Z"""
    rf"""|[-\d]{_NUMBER}{{0,400}}?(?:\]|\Z|,\s*(?:["{{\[]|true|false|null|\.\.\.|[tfn][a-z]{{0,3}}\Z))"""
    rf"""|[-\d]{_NUMBER}{{400}}))"""
)

_REACH = 80
HOLDS_OBJECT = re.compile(r"\{\s*[^\s}]|\{\s*\Z")
_AFTER_KEY = re.compile(r"""(?P<alone>(?:\A|[\n,{])\s*"[^"\n]*)?"\s*:\s*\Z""")
_AFTER_ENTRY = re.compile(r"(?:\}|(?<!\d)\])\s*,\Z")
_MORE_JSON = re.compile(
    r"""\s*(?:,\s*(?:\{\s*["']|"[^"\n]{0,80}"\s*[,\]])|(?:,\s*)?"[^"\n]{0,80}"\s*:"""
    r"""|(?P<closer>[}\]])(?:[\s}\]]{0,20}(?P<more>,))?)"""
    # The rest of a string, which a stray quote ended early.
    r"""|[^\n{\[]{1,200}"(?:\s*[}\]]|,\s*"[^"\n]{0,80}"\s*:)"""
)
_EMPTY_TAIL = re.compile(r"\s*,\s*\Z")


def is_piece(text: str, start: int, end: int) -> bool:
    """Whether a valid value is part of a larger one, which lost its head or closed too early."""
    before = text[max(0, start - _REACH) : start].rstrip()
    after = _MORE_JSON.match(text, end)
    if before.endswith(",") and _AFTER_ENTRY.search(before):
        return text[start] == "{" or bool(after or HOLDS_OBJECT.search(text, start, end))
    if before.endswith(":") and (key := _AFTER_KEY.search(before)):
        return bool(after or key["alone"] is not None or _EMPTY_TAIL.match(text, end))
    if after is None:
        return False
    # Stray closers take nothing away from the value.
    return after["closer"] is None or after["more"] is not None or before.endswith(",")
