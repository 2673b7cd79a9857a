"""A stand-in for a library's object that takes no attributes of ours."""

from typing import Any


class Proxy:
    def __init__(self, original: Any) -> None:
        self._original = original

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # For isinstance.
        return type(self._original)
