"""What happened in a call, in a form to store beside the event. It holds no model text."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from parsewatch._events import Outcome, Result


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_enum_values=True)


class AnswerRecord(_Record):
    """One answer."""

    step: str
    outcome: Outcome
    understood: bool | None
    length: int | None = None
    """In characters; None where there was no text."""
    finish_reason: str | None = None
    offered: int = 0
    kept: int = 0
    model: str | None = None
    fixture: str | None = None
    """The name of the captured file, if there is one."""


class StageRecord(_Record):
    """What went into a stage and what came out, over the whole call."""

    before: int | float
    after: int | float


class Receipt(_Record):
    """One call, with the answers of the calls inside it."""

    format_version: Literal[1] = 1
    step: str
    result: Result | None
    """None while the call is open."""
    answers: list[AnswerRecord]
    answers_omitted: int = 0
    """Answers past the first 1,000, which are counted but not listed."""
    stages: dict[str, StageRecord] = {}
    items: int | None = None
    requests: int = 0
