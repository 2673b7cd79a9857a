"""The markers that models put around their reasoning."""

import re
from functools import cache

_NAMES = (
    r"(?:\w{1,12}:)?think(?:ing)?|thoughts?|(?:thought|thinking|reasoning)_process|chain_of_thought|reason(?:ing)?"
    r"|reflection|scratch_?pad|analysis|(?:inner_|internal_)?monologue"
)
_FINAL_CHANNEL = r"<\|channel\|>final(?:<\|message\|>)?"
# Opening and closing markers other than <name> and </name>.
_PAIRS = {
    r"\[think\]": r"\[/think\]",
    r"◁think▷": r"◁/think▷",
    r"\|startthink\|": r"\|endthink\|",
    r"<\|think(?:ing)?\|>": r"<\|/think(?:ing)?\|>",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|start_thinking\|>": r"<\|end_thinking\|>",
    r"<\|channel>thought": r"<channel\|>",
}
# These closers also have other uses, so alone they say nothing about the text before them.
_LOOSE_PAIRS = {
    r'<details type="reasoning"': r"</details>",
    r"<\|channel\|>analysis": rf"<\|end\|>|{_FINAL_CHANNEL}|<\|channel\|>commentary",
    r"```(?:think(?:ing)?|thoughts?|reasoning)\n": r"\n```(?=[ \t]*(?:\n|\Z))",
}

_PLAIN_TAG = re.compile(r"</?(?!(?:\w+:)?think(?:ing)?\b|details|channel)\w", re.IGNORECASE)
_MID_SENTENCE = re.compile(r"""[a-z] [ ,.][a-z ]|[ (](["'`])\1[ ,.)\n]?""")

OPENERS = (rf"<(?:{_NAMES})(?:\s[^<>]{{0,200}}(?<!/))?>", *_PAIRS, *_LOOSE_PAIRS)
CLOSERS = (rf"</(?:{_NAMES})\s*>", _FINAL_CHANNEL, *_PAIRS.values())


def block_end(text: str, opener: str, start: int) -> int:
    """Where the block that `opener` began ends; the end of the text if it never does."""
    depth = 1
    for marker in _markers(_without_attributes(opener.lower())).finditer(text, start):
        if not marker["opens"]:
            depth -= 1
        elif not is_mention(text, marker):
            depth += 1
        if not depth:
            return marker.end()
    return len(text)


def may_be_asked_for(marker: str) -> bool:
    """Models write <think> and control tokens unasked, and any other tag when the prompt tells them to."""
    return _PLAIN_TAG.match(marker) is not None


def is_mention(text: str, marker: re.Match[str]) -> bool:
    """Whether a marker stands in the middle of a sentence, as in "I skipped the <think> step"."""
    start, end = marker.span()
    return start > 1 and _MID_SENTENCE.fullmatch(text[start - 2 : start] + text[end : end + 2]) is not None


def _without_attributes(opener: str) -> str:
    return f"<{opener[1:-1].split()[0].rpartition(':')[2]}>" if re.fullmatch(r"<\w[^<>]*>", opener) else opener


@cache
def _markers(opener: str) -> re.Pattern[str]:
    for opens, closes in (_PAIRS | _LOOSE_PAIRS).items():
        if re.match(opens, opener, re.IGNORECASE):
            return re.compile(f"(?P<opens>{opens})|{closes}", re.IGNORECASE)
    word = "think(?:ing)?" if opener in ("<think>", "<thinking>") else re.escape(opener[1:-1])
    name = rf"(?:\w{{1,12}}:)?{word}"
    return re.compile(rf"<(?:(?P<opens>{name})(?:\s[^<>]{{0,200}})?|/{name}\s*)>", re.IGNORECASE)


def with_plain_markers(text: str) -> str:
    """Tags for reasoning that is marked by words alone: gpt-oss without its control tokens, and Ollama's CLI."""
    if text.startswith("analysis") and text[8:9].isupper():
        return "<think>" + text.replace("assistantfinal", "</think>", 1)
    if text.startswith("Thinking...\n"):
        return "<think>" + text.replace("...done thinking.", "</think>", 1)
    return text
