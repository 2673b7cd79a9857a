"""The markers that models put around their reasoning."""

import re
from functools import cache

_NAMES = (
    r"(?:\w{1,12}:)?think(?:ing)?|thoughts?|thought_process|chain_of_thought|reason(?:ing)?"
    r"|reflection|scratch_?pad|analysis|(?:inner_|internal_)?monologue"
)
_FINAL_CHANNEL = r"<\|channel\|>final"
# Opening and closing markers other than <name> and </name>.
_PAIRS = {
    r"\[think\]": r"\[/think\]",
    r"◁think▷": r"◁/think▷",
    r"\|startthink\|": r"\|endthink\|",
    r"<\|think\|>": r"<\|/think\|>",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|start_thinking\|>": r"<\|end_thinking\|>",
    r"<\|channel>thought": r"<channel\|>",
}
# These closers also have other uses, so alone they say nothing about the text before them.
_LOOSE_PAIRS = {
    r"<\|channel\|>analysis": rf"<\|end\|>|{_FINAL_CHANNEL}|<\|channel\|>commentary",
    r"```(?:think(?:ing)?|thoughts?|reasoning)\n": r"\n```(?=[ \t]*(?:\n|\Z))",
}

OPENERS = (rf"<(?:{_NAMES})(?:\s[^<>]{{0,200}}(?<!/))?>", *_PAIRS, *_LOOSE_PAIRS)
CLOSERS = (rf"</(?:{_NAMES})\s*>", _FINAL_CHANNEL, *_PAIRS.values())


def block_end(text: str, opener: str, start: int) -> int:
    """Where the block that `opener` began ends; the end of the text if it never does."""
    depth = 1
    for marker in _markers(_without_attributes(opener.lower())).finditer(text, start):
        depth += 1 if marker["opens"] else -1
        if not depth:
            return marker.end()
    return len(text)


def _without_attributes(opener: str) -> str:
    return f"<{opener[1:-1].split()[0].rpartition(':')[2]}>" if opener[1].isalnum() and opener[0] == "<" else opener


@cache
def _markers(opener: str) -> re.Pattern[str]:
    for opens, closes in (_PAIRS | _LOOSE_PAIRS).items():
        if re.match(opens, opener, re.IGNORECASE):
            return re.compile(f"(?P<opens>{opens})|{closes}", re.IGNORECASE)
    name = rf"(?:\w{{1,12}}:)?{re.escape(opener[1:-1])}"
    return re.compile(rf"<(?:(?P<opens>{name})(?:\s[^<>]{{0,200}})?|/{name}\s*)>", re.IGNORECASE)


def without_bare_channel(text: str) -> str:
    """Drop gpt-oss reasoning whose control tokens the server stripped: `analysis...assistantfinal...`."""
    if text.startswith("analysis") and text[8:9].isupper():
        return text.partition("assistantfinal")[2] or "analysis"
    return text
