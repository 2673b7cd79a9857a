"""A base class for the models that answers are validated against."""

from typing import Any, ClassVar

from pydantic import AliasChoices, BaseModel, ConfigDict, model_validator


class ModelOutput(BaseModel):
    """A pydantic model that forgives what language models get harmlessly wrong.

    Null for a plain `str` field means "", while `str | None` keeps None. "false" is False.
    Unknown keys are kept, in `model_extra`.
    """

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)
    _text_keys: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        keys: list[Any] = []
        for name, spec in cls.model_fields.items():
            if spec.annotation is str:
                alias = spec.validation_alias
                keys += [name, *(alias.choices if isinstance(alias, AliasChoices) else [alias])]
        cls._text_keys = frozenset(key for key in keys if isinstance(key, str))

    @model_validator(mode="before")
    @classmethod
    def _null_text_is_empty(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: "" if value is None and key in cls._text_keys else value for key, value in data.items()}
        return data
