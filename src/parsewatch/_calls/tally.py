"""How the answers in a call stand, those of the calls inside it included."""

from typing import Any, NamedTuple

from parsewatch._events import UNDERSTOOD, Answer, CallEnd, Outcome, Result

MAX_LISTED_ANSWERS = 1000
_MAX_STAGES = 50
# With no max_attempts, a call is amplified past this many attempts for each answer that did not fail.
_USUAL_ATTEMPTS = 3


class Standing(NamedTuple):
    """An attempt, settled on the evidence so far."""

    answer: Answer
    parser_stage: tuple[int, int] | None = None
    is_tool_turn: bool = False
    is_recovered: bool = False


class Tally:
    answers = 0
    requests = 0
    model_requests = 0
    last: Answer | None = None
    _last_order = -1
    _unchecked = 0
    _failed = 0
    _recovered = 0
    _emptied = 0
    _tool_turns = 0
    _lists = 0
    _entries = 0

    def __init__(self) -> None:
        self._listed: dict[int, Answer] = {}
        self.stages: dict[str, tuple[float, float]] = {}
        self._last_by_step: dict[str, tuple[int, Outcome]] = {}

    def replace(self, order: int, before: Standing | None, after: Standing | None) -> None:
        """Evidence has changed how the attempt with this number stands."""
        if before is not None:
            self._add(before, -1)
            self._listed.pop(order, None)
        if after is not None:
            self._add(after, 1)
            if len(self._listed) < MAX_LISTED_ANSWERS:
                self._listed[order] = after.answer
            if order >= self._last_order:
                self._last_order, self.last = order, after.answer
            if order >= self._last_by_step.get(after.answer.step, (-1,))[0]:
                self._last_by_step[after.answer.step] = order, after.answer.outcome

    def add_request(self, *, asks_a_model: bool) -> None:
        self.requests += 1
        self.model_requests += asks_a_model

    def add_stage(self, stage: str, before: float, after: float) -> None:
        stage = stage if stage in self.stages or len(self.stages) < _MAX_STAGES else "other"
        went_in, came_out = self.stages.get(stage, (0, 0))
        self.stages[stage] = went_in + before, came_out + after

    @property
    def entries(self) -> int | None:
        """How many entries were read; None if no answer was a list."""
        return self._entries if self._lists else None

    def ends_well(self, step: str, after: int) -> bool:
        """Whether the step's last answer is understood, and is later than the attempt with that number."""
        order, outcome = self._last_by_step.get(step, (-1, Outcome.UNVERIFIED))
        return order > after and UNDERSTOOD[outcome] is True

    def result(self, *, has_parser_result: bool = False) -> Result:
        """Of a call that returned. `has_parser_result`: it is a parser, and made something of its argument."""
        if self._failed > self._recovered or self._emptied:
            is_partial = has_parser_result or self.answers > self._failed + self._emptied
            return Result.DEGRADED if is_partial else Result.SWALLOWED
        if self._failed:
            return Result.RECOVERED
        return Result.CLEAN if self.answers > self._unchecked else Result.UNOBSERVED

    def is_amplified(self, max_attempts: int | None, *, retrying: bool) -> bool:
        tries = max(self.model_requests, self.answers if retrying or max_attempts else 0) - self._tool_turns
        return tries > (max_attempts or _USUAL_ATTEMPTS * max(1, self.answers - self._failed - self._tool_turns))

    def describe(self, step: str, result: Result | None, duration: float, items: int | None, **more: Any) -> CallEnd:
        listed = self._listed.copy()
        answers = tuple([listed[order] for order in sorted(listed)])
        omitted = self.answers - len(listed)
        return CallEnd(step, result, duration, items, answers, omitted, self.stages.copy(), self.requests, **more)

    def _add(self, standing: Standing, sign: int) -> None:
        answer, stage, is_tool_turn, is_recovered = standing
        understood = UNDERSTOOD[answer.outcome]
        self.answers += sign
        if understood is False:
            self._failed += sign
            self._recovered += sign * is_recovered
        elif understood is None:
            self._unchecked += sign
        if is_tool_turn and understood is not False:
            self._tool_turns += sign
        elif answer.offered or answer.outcome is Outcome.EMPTY_RESULT:
            self._lists += sign
            self._entries += sign * answer.kept
        if answer.offered:
            self.add_stage("validation", sign * answer.offered, sign * answer.kept)
        if stage is not None:
            self._emptied += sign * (not stage[1])
            self.add_stage("parser", sign * stage[0], sign * stage[1])
