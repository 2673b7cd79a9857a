"""Running a user's function on an answer, and seeing what it made of it."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from parsewatch._events import Outcome
from parsewatch._reading.layout import field_of
from parsewatch._reading.result import Reading
from parsewatch.testing._recording import Recording, recording


class Run(NamedTuple):
    returned: Any
    error: Exception | None
    recorded: Recording

    @property
    def outcome(self) -> Outcome | None:
        """What the function itself told parsewatch about its last answer."""
        known = [answer for answer in self.recorded.answers if answer.understood is not None]
        return Outcome(known[-1].outcome) if known else None


def run(function: Callable[[], Any]) -> Run:
    with recording() as recorded:
        try:
            returned = function()
            if inspect.iscoroutine(returned):
                returned = asyncio.run(returned)
            return Run(list(returned) if inspect.isgenerator(returned) else returned, None, recorded)
        except Exception as error:
            return Run(None, error, recorded)


def count_items(returned: Any, key: str | None) -> int:
    """A list's length; otherwise one for a value and zero for none."""
    if isinstance(returned, Reading):
        is_single = returned.outcome in (Outcome.OK, Outcome.REPAIRED) and not returned.offered
        return 1 if is_single else len(returned.items)
    entries = returned if key is None or isinstance(returned, list) else field_of(returned, key)
    if isinstance(entries, list | tuple | set):
        return len(entries)
    return int(returned is not None and returned not in ("", {}))
