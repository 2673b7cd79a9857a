"""The file format of a captured answer."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from parsewatch._events import Outcome


class Fixture(BaseModel):
    """One captured answer. Unlike everything else that parsewatch writes, it holds model text."""

    format_version: Literal[1, 2] = 2
    name: str = Field(default="", exclude=True)
    """The file's name."""
    flaw: str | None = Field(default=None, exclude=True)
    """Why its file cannot be read, in which case it holds nothing else."""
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
    """The types by name. Version 1 has a JSON Schema's text here."""
    json_schema: dict[str, Any] | None = Field(default=None, repr=False)
    """That of the whole answer or, with an `item_type`, of an entry."""
    needs_type: bool = False
    """The type's own validators refused the answer, and the JSON Schema does not."""
    pick: Literal["first", "last"] | None = None
    is_json: bool = True
    """False for an answer that went through `read_text`."""
    is_clipped: bool = False
    """The text was cut to fit the size limit, or closed by an SDK, so it is not the answer that was judged."""
    text: str = Field(repr=False)
    prompt: Any = Field(default=None, repr=False)
    params: dict[str, Any] = Field(default_factory=dict, repr=False)

    model_config = {"extra": "forbid", "hide_input_in_errors": True}

    def __str__(self) -> str:
        return self.name.removesuffix(".json")

    def to_bytes(self) -> bytes:
        # The json module, unlike pydantic, can write a lone surrogate and read it back.
        fields = self.model_dump(exclude={"json_schema", "needs_type"} if self.format_version == 1 else None)
        return json.dumps(fields, indent=2, default=str).encode() + b"\n"


def load_fixture(path: Path) -> Fixture:
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and data.get("format_version", 1) not in (1, 2):
            raise ValueError(f"its format_version is {data['format_version']!r}; upgrade parsewatch if that is over 2")
        return Fixture.model_validate(data).model_copy(update={"name": path.name})
    except ValidationError as error:
        first = error.errors()[0]
        flaw = f"{'.'.join(map(str, first['loc'])) or 'not a fixture'}: {first['msg']}"
    except (ValueError, OSError, RecursionError) as error:
        flaw = str(error)
    return Fixture(name=path.name, flaw=f"{path}: {flaw}", step="", outcome=Outcome.OTHER_ERROR, text="")


def fixture_paths(directory: str | os.PathLike[str]) -> list[Path]:
    return sorted(path for path in Path(directory).iterdir() if path.suffix.lower() == ".json" and path.name[0] != ".")
