"""Whether a value that does not fit was still a try at the answer."""

import re

from parsewatch._events import Outcome
from parsewatch._reading.shapes import Shape
from parsewatch._reading.spans import Span

_TYPE_WORD = r"(?:str|string|int|integer|float|number|bool|boolean)\b"
_PLACEHOLDER = re.compile(rf"\.\.\.|…|<[^<>]{{1,40}}>|:\s*{_TYPE_WORD}")
_DATA = re.compile(rf"""[:\[]\s*(?:["'](?!{_TYPE_WORD})[^."'<…_]|-?\d|true|false)""")
_KEY = re.compile(r"""["'“”]\s*[:：]|[{\n][ \t]*[$@`*]*[A-Za-z_]\w+[`*]*\s*[:=]""")
_VERDICT = re.compile(r"\[\[[^\[\]{',]*\]\]")


def is_try(span: Span, shape: Shape, *, wants_list: bool = False) -> bool:
    """`wants_list`: a bare list would do as the answer."""
    source = span.source
    if span.value is Outcome.UNBALANCED_JSON:
        return wants_list or "{" in source
    if _PLACEHOLDER.search(source) and not holds_data(span):
        return False  # The prompt's template, echoed.
    holds_entry = bool(shape.entry_names) and all(f'"{name}"' in source for name in shape.entry_names)
    if not isinstance(span.value, Outcome):
        return shape.is_try(span.value) or (holds_entry and '"properties"' not in source)
    if source[0] == "[" and (wants_list or (shape.key is not None and _KEY.search(source))):
        return True
    if not _KEY.search(source) or not (shape.names or '"' in source or "'" in source):
        return False
    lowered = source.lower()
    return holds_entry or not shape.names or any(name.lower() in lowered for name in shape.names)


def holds_data(span: Span) -> bool:
    return _DATA.search(span.source) is not None


def is_notation(span: Span) -> bool:
    """Mathematics or code in prose, such as `{x : x > 0}`, `{'a', 'b'}` or `[[A>B]]`: not even broken JSON."""
    source = span.source
    if span.value is not Outcome.MALFORMED_JSON or '"' in source:
        return False
    return not _KEY.search(source) if source[0] == "{" else _VERDICT.fullmatch(source) is not None
