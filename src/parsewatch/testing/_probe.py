"""Finding out which bad answers a parser passes off as "nothing here"."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import to_reply
from parsewatch._reading.shapes import ANY_JSON
from parsewatch.testing._running import Run, count_items, run

Verdict = Literal["silent", "reported", "raised", "returned"]


@dataclass(frozen=True)
class Probe:
    verdicts: dict[str, Verdict]
    """For each kind of answer: `silent` (the same as for "nothing here"), `reported` (to parsewatch),
    `raised`, or `returned` (something else)."""
    answers: dict[str, str]
    """The text that stood for each kind."""

    @property
    def silent(self) -> list[str]:
        """The kinds that the parser cannot tell from "nothing here"."""
        return [kind for kind, verdict in self.verdicts.items() if verdict == "silent"]

    def __str__(self) -> str:
        return "\n".join(f"{kind:24}{verdict}" for kind, verdict in self.verdicts.items())


def probe(parser: Callable[[str], Any], sample: object, *, key: str | None = None) -> Probe:
    """Derive each kind of bad answer from one good one, and see what `parser` does with it.

    `sample` is an answer with at least one entry. Pass `key` if it holds more than one list.
    """
    data: Any = read_reply(to_reply(sample), ANY_JSON).value
    if isinstance(data, dict) and key is None:
        lists = [name for name, value in data.items() if isinstance(value, list) and value]
        if len(lists) > 1:
            raise ValueError(f"the sample holds several lists; pass key= one of {lists}")
        key = lists[0] if lists else None
    entries = data.get(key) if isinstance(data, dict) and key is not None else data
    if not entries or not isinstance(entries, list | dict):
        raise ValueError("the sample must be a readable JSON answer with at least one entry")

    def holding(other: object) -> str:
        return json.dumps({**data, key: other} if entries is not data else other)

    good = run(partial(parser, json.dumps(data)))
    if good.error is not None or not count_items(good.returned, key):
        raise ValueError("the parser makes nothing of the sample itself; pass an answer that it reads") from good.error
    nothing = run(partial(parser, holding(type(entries)())))
    answers = _bad_answers(data, entries, holding)
    return Probe({kind: _verdict(run(partial(parser, text)), nothing) for kind, text in answers.items()}, answers)


def _bad_answers(data: Any, entries: Any, holding: Callable[[object], str]) -> dict[str, str]:
    text = json.dumps(data)
    renamed = {f"other_{name}": value for name, value in data.items()} if isinstance(data, dict) else {"other": data}
    answers = {
        "empty_response": "",
        "no_json_found": "I'm sorry, I can't help with that.",
        "unbalanced_json": text[: len(text) * 2 // 3],
        "malformed_json": f"{text[:-1]},{text[-1]}",
        "missing_key": json.dumps(renamed),
    }
    if isinstance(entries, list):
        answers["all_candidates_invalid"] = holding([None] * len(entries))
        answers["ambiguous_json"] = f"{text}\n{holding([])}"
    # These are good answers, which a strict parser loses.
    return answers | {
        "fenced": f"```json\n{text}\n```",
        "in_prose": f"Here is the result: {text} Anything else?",
        "after_reasoning": f"<think>Perhaps {holding(type(entries)())}?</think>\n{text}",
    }


def _verdict(ran: Run, nothing: Run) -> Verdict:
    if ran.error is not None:
        is_same = type(ran.error) is type(nothing.error) and ran.error.args == getattr(nothing.error, "args", None)
        return "silent" if is_same else "raised"
    is_same = ran.returned == nothing.returned if nothing.error is None else False
    if not is_same:
        return "returned"
    lost_entries = "swallowed" in ran.recorded.results
    is_told = ran.outcome is not None and (lost_entries or ran.outcome not in (nothing.outcome, "ok"))
    return "reported" if is_told else "silent"
