"""What a request asked, as far as is needed to tell whether a later one asks it again."""

import sys
from array import array
from collections.abc import Sequence
from itertools import accumulate
from types import FrameType
from typing import TYPE_CHECKING, Any, Protocol

from _parsewatch_boot.stacks import handler_of, identity
from parsewatch._events import Prompt

if TYPE_CHECKING:
    from _parsewatch_boot.stacks import Handler

# These differ between providers and between turns, and say nothing to the model.
_PACKAGING = frozenset({"role", "type", "cache_control", "id", "status", "annotations"})
_MOST_FRAMES = 200


class Asked(Protocol):
    """Worked out only if something fails, since most requests are never compared with another."""

    @property
    def conversation(self) -> list[Any]: ...
    @property
    def keys(self) -> frozenset[str] | None:
        """Those of the JSON that it asks for; None if it asks for none."""


class Question:
    def __init__(self, asked: Asked | None, *, size: int, prompt: Prompt | None, handler: "Handler | None") -> None:
        """Made where the request is sent."""
        self.size, self.prompt = size, prompt
        self._asked = asked
        self._digests: Sequence[int] | None = None
        self._frames = _frames_from(sys._getframe())
        self._handler = handler
        self._may_be_cache_miss = isinstance(sys.exc_info()[1], LookupError)

    @property
    def keys(self) -> frozenset[str] | None:
        return self._asked.keys if self._asked else None

    @property
    def _messages(self) -> list[Any]:
        return self._asked.conversation if self._asked else []

    @property
    def digests(self) -> Sequence[int]:
        """One for each run of lines from the first, since libraries merge and split messages. The last is of all."""
        if self._digests is None:
            lines = filter(None, map(str.strip, _text_of(self._messages).splitlines()))
            self._digests = array("q", accumulate(lines, lambda digest, line: hash((digest, line)), initial=0))
        return self._digests

    @property
    def mentions_json(self) -> bool:
        return "json" in _text_of(self._messages).lower()

    @property
    def is_from_a_handler(self) -> bool:
        return self._handler is not None

    def is_from_a_new_handler(self, earlier: "Question") -> bool:
        """A whole program may run in one, as in `except RuntimeError: asyncio.run(main())`."""
        return self._handler not in (None, earlier._handler)

    def quotes(self, answer: str) -> bool:
        return bool(answer) and answer in _text_of(self._messages)

    def forget_messages(self) -> None:
        """Once nothing can retry it."""
        self._asked, self._frames, self.size = None, [], self.size if self.prompt else 0

    def repeats(self, earlier: "Question") -> bool:
        return self.digests[-1] == earlier.digests[-1] and self.may_ask_as(earlier)

    def continues(self, earlier: "Question") -> bool:
        """Whether it repeats the earlier one's messages or adds to them."""
        return earlier.digests[-1] in self.digests and self.may_ask_as(earlier)

    def may_ask_as(self, earlier: "Question") -> bool:
        """The same document under another schema is another question."""
        return not self.keys or not earlier.keys or self.keys == earlier.keys

    def was_sent_handling(self, error: BaseException) -> bool:
        return self._handler is not None and self._handler == handler_of(error)

    def handles_failure_of(self, earlier: "Question", answer: str) -> bool:
        """Whether it is sent from an `except` block that stood around the earlier request, or quotes its answer."""
        if self._handler is None or not self.is_from_a_new_handler(earlier):
            return False
        # A request for prose, such as an apology, does not stand in for one for JSON.
        stands_in = not self._may_be_cache_miss and (self.keys is not None or earlier.keys is None)
        is_around = stands_in and self._handler[0] in earlier._frames
        return is_around or self.quotes(answer)


def _frames_from(innermost: FrameType) -> list[tuple[int, int]]:
    frames: list[tuple[int, int]] = []
    frame: FrameType | None = innermost
    for _ in range(_MOST_FRAMES):
        if frame is None:
            break
        frames.append(identity(frame))
        frame = frame.f_back
    return frames


def _text_of(message: Any) -> str:
    pieces, stack = [], [message]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            stack += [each for key, each in reversed(value.items()) if key not in _PACKAGING]
        elif isinstance(value, list):
            stack += reversed(value)
        elif value is not None:
            pieces.append(str(value))
    return "\n".join(pieces)
