"""The file format of a captured answer."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from parsewatch._events import Outcome


class Fixture(BaseModel):
    """One captured answer. Unlike everything else that parsewatch writes, it holds model text."""

    format_version: Literal[1] = 1
    name: str = Field(default="", exclude=True)
    """The file's name."""
    step: str
    outcome: Outcome
    expected_items: NonNegativeInt | None = None
    """Yours to set: how many items this answer should give. Zero is a count; None is "not decided"."""
    returned_items: int | None = None
    """How many items the watched call returned at the time."""
    model: str | None = None
    finish_reason: str | None = None
    key: str | None = None
    schema_type: str | None = None
    item_type: str | None = None
    pick: Literal["first", "last"] | None = None
    is_json: bool = True
    """False for an answer that went through `read_text`."""
    is_clipped: bool = False
    """The text was cut to fit the size limit, so it is not the answer that was judged."""
    text: str = Field(repr=False)
    prompt: Any = Field(default=None, repr=False)
    params: dict[str, Any] = Field(default_factory=dict, repr=False)

    model_config = {"extra": "forbid", "hide_input_in_errors": True}

    def __str__(self) -> str:
        return self.name.removesuffix(".json")

    def to_bytes(self) -> bytes:
        # The json module, unlike pydantic, can write a lone surrogate and read it back.
        return json.dumps(self.model_dump(), indent=2, default=str).encode() + b"\n"


def load_fixture(path: Path) -> Fixture:
    """Raises ValueError, naming the file and the cause."""
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and data.get("format_version", 1) != 1:
            raise ValueError(
                f"its format_version is {data['format_version']!r}, not 1; upgrade parsewatch if it is newer"
            )
        return Fixture.model_validate(data).model_copy(update={"name": path.name})
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path}: {'.'.join(map(str, first['loc'])) or 'not a fixture'}: {first['msg']}") from None
    except (ValueError, OSError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None


def fixture_paths(directory: str | os.PathLike[str]) -> list[Path]:
    return sorted(path for path in Path(directory).iterdir() if path.suffix.lower() == ".json" and path.name[0] != ".")
