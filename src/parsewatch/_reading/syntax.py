"""JSON itself: parsing one value, and finding where a broken one ends."""

import json
import re
from typing import Any

from jiter import from_json

from parsewatch._events import Outcome
from parsewatch._interrupts import pass_interrupt

MAX_DEPTH = 200

# A quote ends a string only where JSON can go on after it. That changes nothing for valid JSON, and
# keeps one stray quote (3/8" bolt) from turning the rest of a broken value inside out.
_GOES_ON = r"""(?=\s*(?:,(?!\s*[a-z]+(?: [a-z]|"))|[:}\]，：]|//|/\*)|[^"\n]*\n\s*[}\]])"""
_TOKEN = re.compile(
    rf"""[{{}}\[\]]|"[^"]*"{_GOES_ON}|".*?"{_GOES_ON}|".*|'(?<!\w')[^'\n]*'(?=\s*[,:}}\]])""", re.DOTALL
)
_STRING = re.compile(r'"[^"]*"?')
# For a value whose quotes or comments mislead: strings as JSON has them, and then none at all.
_PLAINER_TOKENS = (re.compile(r'[{}\[\]]|"[^"]*"?|(?://|#).*'), re.compile(r"[{}\[\]]"))
ESCAPES = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/bfnrt]""")
_NOT_AN_ESCAPE = re.compile(r'\\(?:[^"/bfnrtu]|u(?![0-9a-fA-F]{4}))')
_UNTELLABLE = re.compile(r"\\(?:n[a-z]|(?<=\w\\)[rt]\d|u(?![0-9a-fA-F]{4})(?:\d|[0-9a-fA-F]*(?![a-zA-Z])))")
_TYPED_BACKSLASH = re.compile(r'\\(?!["/n]|[rt](?![a-z])|u[0-9a-fA-F]{4})')


def parse(source: str) -> Any:
    """Parse strict JSON. Raises ValueError, also for NaN, a repeated key or a lone surrogate."""
    return from_json(source.encode(), allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")


def parse_body(body: str | bytes | bytearray) -> Any:
    """An envelope, parsed as the SDKs parse it; None if it is not JSON."""
    # jiter is the faster, and json also takes a lone surrogate or a byte order mark.
    for loads in (from_json, json.loads):
        try:
            return loads(body)  # type: ignore[arg-type]
        except (ValueError, TypeError, RecursionError) as error:
            pass_interrupt(error)
    return None


def parse_if_whole(source: str) -> Any:
    """The value, if `source` is one readable object or array; else the flaw, as far as the parser shows it."""
    try:
        # The extra level makes the parser's own depth limit fall within MAX_DEPTH.
        values = parse_as_typed(f"[{source}]")
    except ValueError as error:
        pass_interrupt(error)
        return Outcome.UNBALANCED_JSON if str(error).startswith("EOF") else Outcome.MALFORMED_JSON
    return values[0] if len(values) == 1 else Outcome.MALFORMED_JSON


def parse_as_typed(source: str) -> Any:
    """Parse JSON whose strings may hold raw line breaks, tabs and backslashes. Raises ValueError."""
    try:
        return parse(source)
    except ValueError as error:
        pass_interrupt(error)
        if not str(error).startswith(("control character", "invalid escape")):
            raise
    source, done = with_valid_escapes(source), 0
    pieces: list[str] = []
    for string in _STRING.finditer(mask_escapes(source)):
        start, end = string.span()
        pieces += source[done:start], source[start:end].replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
        done = end
    return parse("".join([*pieces, source[done:]]))


def with_valid_escapes(source: str) -> str:
    """One backslash that cannot be an escape shows that the model types them as they are. Raises ValueError."""
    if "\0" in source:
        raise ValueError("NUL")
    # NUL stands in for an escaped backslash, so that every backslash left starts an escape or is typed.
    source = source.replace("\\\\", "\0").replace("\\'", "\\u0027")
    if _NOT_AN_ESCAPE.search(source):
        if _UNTELLABLE.search(source):
            raise ValueError("an escape that cannot be told from a typed backslash")
        source = _TYPED_BACKSLASH.sub("\0", source)
    return source.replace("\0", "\\\\")


def unescaped(escapes: re.Match[str]) -> str:
    """What a match of ESCAPES stands for."""
    return "'" if escapes[0] == "\\'" else str(json.loads(f'"{escapes[0]}"'))


def mask_escapes(text: str) -> str:
    """`text` at the same length, with no quote left that a backslash escapes."""
    return text.replace("\\\\", "__").replace('\\"', "__") if "\\" in text else text


def find_end_anyhow(text: str, start: int) -> int | None:
    """Where a value closes that `find_end` took to be open, unless it is JSON that is cut off or goes on."""
    masked = mask_escapes(text)
    for end in (*(find_end(masked, start, tokens) for tokens in _PLAINER_TOKENS), _end_by_kind(masked, start)):
        if isinstance(end, int) and masked.find('":', end) < 0 and not _is_start_of_json(text[start:end]):
            return end
    return None


def _end_by_kind(masked: str, start: int) -> int | None:
    """A closer also closes what was left open inside its own bracket, as in `[{"a": 1]`."""
    opened = ""
    for token in _TOKEN.finditer(masked, start):
        character = masked[token.start()]
        if character in "{[":
            opened += character
        elif character in "}]" and (opener := "{" if character == "}" else "[") in opened:
            opened = opened.rpartition(opener)[0]
            if not opened:
                return token.end()
        if len(opened) > MAX_DEPTH:
            break
    return None


def _is_start_of_json(source: str) -> bool:
    try:
        parse_as_typed(source)
    except ValueError as error:
        pass_interrupt(error)
        return str(error).startswith("EOF")
    return False


def find_end(masked: str, start: int, tokens: re.Pattern[str] = _TOKEN) -> int | Outcome:
    """Where the brackets that open at `start` close, valid JSON or not; or why they do not."""
    depth = 0
    for token in tokens.finditer(masked, start):
        character = masked[token.start()]
        if character in "{[":
            depth += 1
            if depth > MAX_DEPTH:
                return Outcome.OVERSIZED
        elif character in "}]":
            depth -= 1
            if not depth:
                return token.end()
    return Outcome.UNBALANCED_JSON
