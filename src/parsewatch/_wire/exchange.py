"""One HTTP request and its response, whichever library carries them. Nothing here raises into the application."""

import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from _parsewatch_boot import stacks
from _parsewatch_boot.routes import may_ask_a_model, path_of
from parsewatch._calls import clock
from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.cancellation import Deadline
from parsewatch._calls.errors import is_cancellation
from parsewatch._calls.questions import Question
from parsewatch._calls.sent import Sent
from parsewatch._calls.settling import Finding
from parsewatch._calls.sources import streams
from parsewatch._calls.state import CallState, current_call
from parsewatch._events import Outcome, Request
from parsewatch._interrupts import is_interrupt
from parsewatch._reading import exceptions
from parsewatch._reading.bodies import MAX_BODY_BYTES, Body
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import Shape
from parsewatch._reading.stops import PENDING
from parsewatch._reading.syntax import parse_body
from parsewatch._runtime import runtime
from parsewatch._wire import background
from parsewatch._wire.asking import ModelRequest, copy_of
from parsewatch._wire.judging import Judged, judge
from parsewatch._wire.sites import step_of

_STREAMED = ("event-stream", "ndjson", "jsonl")
_IDLE_SECONDS = 600
# Each reads the whole answer again, and a server may put a stop reason in every chunk.
_MOST_REVISIONS = 200
_UNREAD = Judged(Reply(""), Finding(Outcome.UNVERIFIED), False)

Describe = Callable[[], tuple[str, object, Any]]
"""Gives a request's method, its URL, and its body as text, bytes or data."""


class _Sending:
    is_over = False


# Never reset, since the collector may end a request, and a task that a library starts would keep its copy anyway.
_sending: ContextVar[_Sending | None] = ContextVar("parsewatch.sending", default=None)


class Exchange:
    """A request that is not known for a model's counts only if a completion comes back, as from a gateway."""

    _attempt: Attempt | None = None
    _deadline: Deadline | None = None
    _body: Body | None = None
    _asked: ModelRequest | None = None
    _polled: "Exchange | None" = None
    _may_answer = False
    _status = 0
    _progress: object = None
    _revisions = 0
    _waits_since: float | None = None

    def __init__(self, request: object, describe: Describe, *, is_models_client: bool = False) -> None:
        """Send the request in a `with` block of the exchange.

        `request` is the library's own object, if its exceptions refer to one. `is_models_client`: the client was
        instrumented by hand, so that in a watch all of its requests count.
        """
        self._request, self._describe, self._is_models_client = request, describe, is_models_client
        self._call: CallState | None = None
        self._sending = _Sending()

    def __enter__(self) -> "Exchange":
        try:
            with runtime.guard("cannot count a request"):
                self._start()
        except BaseException as interrupt:
            self.__exit__(None, interrupt, None)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._sending.is_over = True
        if error is not None:
            self.fail(error)

    def _start(self) -> None:
        if (outer := _sending.get()) is not None and not outer.is_over:
            return  # One library sends through another.
        method, url, content = self._describe()
        self._path, is_post = path_of(url), method.upper() == "POST"
        self._content = content.encode(errors="replace") if isinstance(content, str) else content
        self._asked = self._parsed() if is_post and may_ask_a_model(self._path) else None
        self._call = current_call.get()
        if self._asked is not None and self._asked.asks_a_model:
            _sending.set(self._sending)
            self._begin()
        elif polled := background.polled_at(self._path):
            self._polled, self._may_answer = polled, True
        elif self._call is not None and self._is_models_client:
            self._may_answer = is_post and "embed" not in self._path.lower()
            self._count_request(runtime.meter(self._call.options.step).label, asks_a_model=False)

    def respond(self, status: int, content_type: str, model: object = None) -> bool:
        """Returns whether the body is wanted. `model` is the label for a response that names none."""
        self._status, self._model, content_type = status, model, content_type.lower()
        is_stream = any(kind in content_type for kind in _STREAMED)
        if self._attempt is None and not (self._may_answer and status == 200 and (is_stream or "json" in content_type)):
            return False
        if not self._is_success:
            self._fail(exceptions.of_http_error(status, None))
        elif "amazon.eventstream" in content_type:  # Only botocore can take it apart.
            self._complete(_UNREAD, ())
            return False
        self._body = Body(is_stream=is_stream and self._is_success)
        return True

    def take_whole(self, content: bytes | dict[str, Any]) -> None:
        self.feed(content)
        self.finish()

    def listen(self, response: object, is_closed: Callable[[Any], bool]) -> None:
        """The application will read the body itself, when it likes."""
        alive = weakref.ref(response)
        self._is_closed: Callable[[], bool] = lambda: (each := alive()) is None or is_closed(each)
        self._waits_since = clock.now()
        if self._attempt is not None and self._attempt.is_in_flight:
            book.receive(self._attempt, lambda sent: sent.listen(self), {})

    def pull(self) -> None:
        self._waits_since = None
        if self._deadline is not None:
            self._deadline.follow()

    def feed(self, part: bytes | str | dict[str, Any]) -> None:
        self._waits_since = clock.now()
        if (body := self._body) is None:
            return
        streams.latest = self._attempt if body.is_stream else None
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
                self._complete(_UNREAD, ())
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
                status = getattr(getattr(error, "response", None), "status_code", getattr(error, "status", None))
                is_timeout = is_interrupt(error) or exceptions.classify(exceptions.causes(error)) is Outcome.TIMEOUT
                self._fail(Outcome.TIMEOUT if is_timeout else exceptions.of_http_error(status, None), error)

    def text(self) -> str:
        replies = self._body.replies() if self._body else []
        return replies[0].written() if replies else ""

    def judge_so_far(self) -> None:
        """A loop may break as soon as it can parse what it has, or when its validator raises."""
        if self._attempt and self._asked and self._body is not None and (choices := self._body.replies()):
            judged, parts = judge(choices, self._asked, self._watched_shape)
            parsed = self._attempt.evidence.parsed
            if judged.finding.outcome.understood:
                self._complete(judged, parts)
            elif parsed is not None and (parsed.has_failed or parsed.refusals.dropped):
                finding = Finding(Outcome.PARSER_FAILED, shape=judged.finding.shape)
                self._complete(judged._replace(finding=finding), parts)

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
        content = self._content
        is_text = isinstance(content, bytes | bytearray) and len(content) <= MAX_BODY_BYTES
        return ModelRequest(self._path, parse_body(content) if is_text else copy_of(content), content)

    def _begin(self) -> None:
        self._asked = asked = self._asked or self._parsed()
        origin = stacks.origin(with_places=self._call is None)
        runtime.start()
        self._call = call = self._call or origin.call
        content = self._content if isinstance(self._content, bytes) else b""
        question = Question(
            asked,
            size=len(content) or asked.size,
            prompt=asked.prompt if runtime.capture else None,
            handler=origin.handler,
        )
        self._deadline = Deadline() if stacks.current_task() else None
        step = call.options.step if call else step_of(origin, asked.title)
        with book.lock:
            self._attempt = Attempt(step, call, Sent(call, question, self._deadline))
        book.send(self._attempt)
        if not self._may_answer:
            self._count_request(self._attempt.step, asks_a_model=True)

    def _count_request(self, step: str, *, asks_a_model: bool) -> None:
        runtime.emit(Request(step))
        with book.lock:
            for call in self._call.lineage() if self._call else ():
                call.tally.add_request(asks_a_model=asks_a_model)

    def _judge(self, body: Body) -> None:
        if body.progress == self._progress:
            return
        self._progress, self._revisions, choices = body.progress, self._revisions + 1, body.replies()
        if self._polled is not None:
            self._polled._take(choices)
        elif self._attempt is not None or (choices[0].stop and choices[0].written()):
            self._take(choices)

    def _take(self, choices: list[Reply]) -> None:
        if self._attempt is None:
            self._begin()
        assert self._asked is not None and self._attempt is not None
        judged, parts = judge(choices, self._asked, self._watched_shape)
        if judged.reply.stop not in PENDING or judged.reply.id is None:
            background.forget(judged.reply.id)
            self._complete(judged, parts)
        elif self._attempt.is_in_flight:  # It stays so for as long as the application polls.
            background.remember(judged.reply.id, self)
            self._is_closed, self._waits_since = lambda: False, clock.now()
            book.receive(self._attempt, lambda sent: sent.listen(self), {"reply": judged.reply, "own": judged.finding})

    def _complete(self, judged: Judged, parts: tuple[str, ...]) -> None:
        if self._attempt is None:
            return
        if isinstance(self._model, str) and judged is not _UNREAD:
            judged.reply.model = judged.reply.model or self._model
        evidence = {"reply": judged.reply, "own": judged.finding, "failure": None}
        # An SDK raises for an error in the middle of a stream, and names the request.
        names = [self._request] if self._request and judged.finding.outcome in exceptions.NO_ANSWER else []
        book.receive(self._attempt, lambda sent: sent.end(parts, is_tool_turn=judged.is_tool_turn), evidence, *names)

    def _fail(self, outcome: Outcome, *errors: BaseException) -> None:
        if self._attempt is not None:
            why = type(errors[0]).__name__ if errors else f"HTTP_{self._status}"
            names = (*filter(None, [self._request]), *errors)
            book.receive(self._attempt, lambda sent: sent.fail(why), {"failure": outcome, "reply": None}, *names)
