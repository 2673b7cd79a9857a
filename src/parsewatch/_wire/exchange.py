"""One HTTP request and its response, whichever library carries them. Nothing here raises into the application."""

from collections.abc import Callable

from parsewatch._calls import clock
from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.cancellation import Deadline
from parsewatch._calls.errors import is_cancellation
from parsewatch._calls.owners import current_task
from parsewatch._calls.questions import Question
from parsewatch._calls.sent import Sent
from parsewatch._calls.settling import Finding
from parsewatch._calls.state import current_call, step_name
from parsewatch._events import Outcome, Request
from parsewatch._interrupts import is_interrupt
from parsewatch._reading import exceptions
from parsewatch._reading.bodies import MAX_BODY_BYTES, Body, parse_body
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import Shape
from parsewatch._runtime import runtime
from parsewatch._wire.judging import Judged, judge
from parsewatch._wire.requests import ModelRequest, may_ask_a_model

_STREAMED = ("event-stream", "ndjson", "jsonl")
_IDLE_SECONDS = 600
# Each reads the whole answer again, and a server may put a stop reason in every chunk.
_MOST_REVISIONS = 200


class Exchange:
    """A request that is not known for a model's counts only if a completion comes back, as from a gateway."""

    _attempt: Attempt | None = None
    _deadline: Deadline | None = None
    _body: Body | None = None
    _asked: ModelRequest | None = None
    _may_answer = False
    _status = 0
    _progress: object = None
    _revisions = 0
    _waits_since: float | None = None

    def __init__(self, request: object, describe: Callable[[], tuple[str, str, bytes]]) -> None:
        """`request` is the library's own object, by which its exceptions refer to this exchange.

        `describe` gives its method, path and body. Send the request in a `with` block of the exchange.
        """
        self._request, self._describe, self._call = request, describe, current_call.get()

    def __enter__(self) -> "Exchange":
        try:
            with runtime.guard("cannot count a request"):
                self._start()
        except BaseException as interrupt:
            self.fail(interrupt)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            self.fail(error)

    def _start(self) -> None:
        method, self._path, self._content = self._describe()
        is_post = method == "POST"
        self._asked = self._parsed() if is_post and may_ask_a_model(self._path) else None
        asks_a_model = self._asked is not None and self._asked.asks_a_model
        if self._call is None and not asks_a_model:
            return
        self._step = runtime.meter(step_name(self._call, None)).label
        self._may_answer = is_post and "embed" not in self._path.lower()
        runtime.emit(Request(self._step))
        with book.lock:
            for call in self._call.lineage() if self._call else ():
                call.tally.add_request(asks_a_model=asks_a_model)
        if asks_a_model:
            self._begin()

    def respond(self, status: int, content_type: str) -> bool:
        """Returns whether the body is wanted."""
        self._status = status
        is_stream = any(kind in content_type for kind in _STREAMED)
        if self._attempt is None and not (self._may_answer and status == 200 and (is_stream or "json" in content_type)):
            return False
        self._body = Body(is_stream=is_stream and self._is_success)
        if not self._is_success:
            self._fail(exceptions.of_http_error(status, None))
        return True

    def listen(self, is_closed: Callable[[], bool]) -> None:
        """The application will read the body itself, when it likes."""
        self._is_closed, self._waits_since = is_closed, clock.now()
        if self._attempt is not None and self._attempt.is_in_flight:
            book.receive(self._attempt, lambda sent: sent.listen(self), {})

    def pull(self) -> None:
        self._waits_since = None
        if self._deadline is not None:
            self._deadline.follow()

    def feed(self, part: bytes) -> None:
        self._waits_since = clock.now()
        if (body := self._body) is None:
            return
        try:
            body.add(part)
            if body.is_oversized:
                self._body = None
                if self._attempt is not None and self._is_success:
                    self._complete(Judged(Reply(""), Finding(Outcome.OVERSIZED), False), ())
            elif body.is_finished and self._revisions < _MOST_REVISIONS:
                self._judge(body)
        except Exception as error:
            self._body = None
            runtime.problem("internal_error", "cannot read a response", error)

    def finish(self) -> None:
        body, self._body = self._body, None
        if body is None:
            return
        with runtime.guard("cannot read a response"):
            body.end()
            if not self._is_success:
                if (outcome := exceptions.of_http_error(self._status, body.error_code)) is not Outcome.PROVIDER_ERROR:
                    self._fail(outcome)
            elif body.has_completion:
                self._judge(body)
            elif self._asked is not None and body.is_unknown_format and not self._asked.has_readable_format:
                self._complete(Judged(Reply(""), Finding(Outcome.UNVERIFIED), False), ())
            else:
                self._fail(exceptions.of_http_error(None, body.error_code))

    def fail(self, error: BaseException) -> None:
        self._body = None
        if (attempt := self._attempt) is None:
            return
        with runtime.guard("cannot count a request"):
            if not attempt.is_in_flight:
                book.receive(attempt, lambda _: None, {}, error)
            elif is_cancellation(error):
                book.cancel(attempt, error)
            else:
                status = getattr(getattr(error, "response", None), "status_code", None)
                is_timeout = is_interrupt(error) or exceptions.classify(exceptions.causes(error)) is Outcome.TIMEOUT
                self._fail(Outcome.TIMEOUT if is_timeout else exceptions.of_http_error(status, None), error)

    def text(self) -> str:
        replies = self._body.replies() if self._body else []
        return replies[0].written() if replies else ""

    def judge_if_whole(self) -> None:
        """A loop may break as soon as it can parse what it has."""
        if self._asked is not None and self._body is not None and (choices := self._body.replies()):
            judged, parts = judge(choices, self._asked, self._watched_shape)
            if judged.finding.outcome.understood:
                self._complete(judged, parts)

    def is_left(self) -> bool:
        waits_since = self._waits_since
        return waits_since is not None and (self._is_closed() or clock.now() - waits_since > _IDLE_SECONDS)

    @property
    def _watched_shape(self) -> Shape | None:
        return self._call.options.shape if self._call else None

    @property
    def _is_success(self) -> bool:
        return 200 <= self._status < 300

    def _parsed(self) -> ModelRequest:
        return ModelRequest(self._path, parse_body(self._content) if len(self._content) <= MAX_BODY_BYTES else None)

    def _begin(self) -> None:
        self._asked = asked = self._asked or self._parsed()
        prompt = asked.prompt if runtime.capture else None
        question = Question(
            asked.conversation or [hash(self._content)], keys=asked.keys, size=len(self._content), prompt=prompt
        )
        self._deadline = Deadline() if current_task() else None
        with book.lock:
            self._attempt = Attempt(self._step, self._call, Sent(self._call, question, self._deadline))
        book.send(self._attempt)

    def _judge(self, body: Body) -> None:
        if body.progress == self._progress:
            return
        self._progress, self._revisions, choices = body.progress, self._revisions + 1, body.replies()
        if self._attempt is None:
            if not (choices[0].stop and choices[0].written()):
                return
            self._begin()
        assert self._asked is not None
        self._complete(*judge(choices, self._asked, self._watched_shape))

    def _complete(self, judged: Judged, parts: tuple[str, ...]) -> None:
        assert self._attempt is not None
        evidence = {"reply": judged.reply, "own": judged.finding, "failure": None}
        # An SDK raises for an error in the middle of a stream, and names the request.
        names = [self._request] if judged.finding.outcome in exceptions.NO_ANSWER else []
        book.receive(self._attempt, lambda sent: sent.end(parts, is_tool_turn=judged.is_tool_turn), evidence, *names)

    def _fail(self, outcome: Outcome, *errors: BaseException) -> None:
        if self._attempt is not None:
            book.receive(self._attempt, Sent.end, {"failure": outcome, "reply": None}, self._request, *errors)
