"""Saving answers as fixtures. This is the one place where model text is stored, and it is opt-in."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from _parsewatch_boot.forks import importing
from parsewatch import _log
from parsewatch._events import Answer, CallEnd, Content, Outcome, Prompt
from parsewatch._files import write_atomically
from parsewatch._hooks.redaction import redacted
from parsewatch._hooks.stored_shape import stored_shape

if TYPE_CHECKING:
    from parsewatch._fixtures import Fixture

_SMALLEST_FILE = 4096


@dataclass(frozen=True)
class Capture:
    """Where and what to capture: `pw.configure(capture=pw.Capture("fixtures", redact=scrub))`."""

    directory: str | os.PathLike[str]
    _: KW_ONLY
    redact: Callable[[str], str] | None = None
    """Applied to the answer and to each string in the prompt and parameters. If it raises, nothing is saved."""
    include_empty: bool = False
    """Also save `empty_result` and `all_candidates_invalid` answers, and those that your parser kept nothing of."""
    max_files: int = 200
    max_bytes: int = 256 * 1024
    """For each file."""

    def __post_init__(self) -> None:
        if not isinstance(self.directory, str | os.PathLike) or not os.fspath(self.directory):
            raise TypeError("Capture takes the path of a directory")
        if self.redact is not None and not callable(self.redact):
            raise TypeError("redact= takes a function from str to str")
        if self.max_files < 1 or self.max_bytes < _SMALLEST_FILE:
            raise ValueError(f"pass max_files of at least 1 and max_bytes of at least {_SMALLEST_FILE}")


class FixtureWriter:
    def __init__(self, settings: Capture) -> None:
        self._settings = settings
        self._directory = Path(settings.directory).absolute()
        self._full_since: int | None = None
        self._incomplete: set[str] = set()

    def save(self, answer: Answer) -> Answer:
        """Returns the answer with its fixture's name in place of its content."""
        content, answer = answer.content, answer._replace(content=None)
        assert content is not None
        is_empty = content.is_lost_by_parser or answer.outcome in (Outcome.EMPTY_RESULT, Outcome.ALL_CANDIDATES_INVALID)
        if answer.outcome.understood is False or (is_empty and self._settings.include_empty):
            return answer._replace(fixture=self._save(answer, content))
        return answer

    def complete(self, call: CallEnd) -> None:
        """Add to new fixtures what is known only when their call ends."""
        with importing:
            from parsewatch._fixtures import load_fixture

        prompt, params = call.prompt or Prompt()
        fields = {"returned_items": call.items, "prompt": prompt, "params": params}
        for name in self._incomplete.intersection(answer.fixture for answer in call.answers):
            self._incomplete.discard(name)
            fixture = load_fixture(self._directory / name)
            if fixture.flaw is None:
                self._write(fixture, {field: value for field, value in fields.items() if not getattr(fixture, field)})

    def _save(self, answer: Answer, content: Content) -> str | None:
        with importing:
            from parsewatch._fixtures import Fixture

        step, outcome, text = answer.step, answer.outcome, self._redacted(content.text)
        # Where there is no text, as after a timeout, the prompt is what tells one failure from another.
        identity = json.dumps([step, outcome, text if text.strip() else self._redacted(content.prompt.content)])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
        name = f"{re.sub(r'[^A-Za-z0-9_]+', '_', step)[:40]}-{outcome}-{digest}.json"
        if (self._directory / name).exists():
            return name
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._has_room():
            return None
        fields = {
            "text": text,
            "model": answer.model,
            "finish_reason": content.finish_reason,
            "is_clipped": not content.is_as_written,
            **stored_shape(content, outcome),
            "pick": content.pick,
            "is_json": content.is_json,
            "prompt": content.prompt.content,
            "params": content.prompt.params,
        }
        self._write(Fixture(name=name, step=step, outcome=outcome, text=""), fields)
        self._incomplete.add(name)
        return name

    def _write(self, fixture: "Fixture", fields: dict[str, Any]) -> None:
        for field, value in fields.items():
            if value is not None:
                setattr(fixture, field, self._redacted(value) if field in ("prompt", "params") else value)
        limit = self._settings.max_bytes
        # The answer is what replay needs most, so it is the last thing to give way.
        if len(content := fixture.to_bytes()) > limit:
            fixture.prompt, fixture.params = None, {}
        if len(json.dumps(fixture.json_schema, indent=4)) > limit // 2:
            fixture.json_schema, fixture.needs_type = None, True
        while len(content := fixture.to_bytes()) > limit and fixture.text:
            fixture.text, fixture.is_clipped = fixture.text[: min(limit, len(fixture.text) * 3 // 4)], True
        write_atomically(self._directory / fixture.name, content, 0o600)

    def _has_room(self) -> bool:
        changed_at = self._directory.stat().st_mtime_ns
        if changed_at == self._full_since:
            return False
        if sum(name.endswith(".json") for name in os.listdir(self._directory)) < self._settings.max_files:
            return True
        if self._full_since is None:
            _log.warn(
                "parsewatch.capture_full",
                directory=ascii(str(self._directory))[1:-1],
                max_files=self._settings.max_files,
            )
        self._full_since = changed_at
        return False

    def _redacted(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, dict):
            return {self._redacted(str(key)): self._redacted(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._redacted(each) for each in value]
        if hasattr(value, "model_dump"):
            return self._redacted(value.model_dump())
        return redacted(str(value), self._settings.redact) if self._settings.redact else str(value)
