"""What every request body shares. Limits are checked here too, so that a refusal names the field's place."""

from typing import Annotated, Any, ClassVar

from django.utils.translation import gettext
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from memories.text import clean, clean_json
from memories.transcript import MAX_CONTENT


class Input(BaseModel):
    """Unknown fields are ignored, and null stands for an optional field's default."""

    # The fields of a change in which null takes the value away.
    clearable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            clean(name): clean(value) if isinstance(value, str) else value
            for name, value in data.items()
            if value is not None or name in cls.clearable
        }

    def given(self, *without: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set - set(without)}


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError(gettext("The text is empty"))
    return text


Filled = AfterValidator(_filled)
Content = Annotated[str, Field(min_length=1, max_length=MAX_CONTENT), Filled]
Metadata = Annotated[dict[str, Any], AfterValidator(lambda value: clean_json(value))]
