"""The base of every model that is read from YAML, and its errors as `FILE:LINE: message`."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError, core_schema

from mlbench.experiment.config.document import Document
from mlbench.wording import suggestion


def _not_a_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise PydanticCustomError("number", "Input should be a number")
    return value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Whole = Annotated[int, BeforeValidator(_not_a_boolean)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_boolean)]
Name = Annotated[str, Field(min_length=1)]
OneOrMore = BeforeValidator(_listed)


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """Like `Literal`, for the names in a registry."""
    schema = core_schema.literal_schema(list(names))
    return GetPydanticSchema(lambda source, handler: schema.copy())


def refusal(key: str | None, message: str) -> PydanticCustomError:
    """An error for a validator to raise, shown as it is at the line of `key`."""
    return PydanticCustomError("refusal", "{message}", {"key": key, "message": message})


class Section(BaseModel):
    """A mapping of known keys. One left empty takes its default."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    # The key that a bare value stands for, and advice for keys that belong somewhere else.
    shorthand: ClassVar[str | None] = None
    misplaced: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and cls.shorthand:
            return {cls.shorthand: given}
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                advice = cls.misplaced.get(key) or suggestion(key, cls.model_fields)
                if "params" in cls.model_fields and advice.startswith("Choose"):
                    advice += " Parameters go under `params`."
                raise refusal(key, f"{key!r} is not a key here. {advice}")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def from_document(cls, document: Document) -> Self:
        if not isinstance(document.value, dict):
            found = "empty" if document.value is None else "not `key: value` pairs"
            required = [key for key, field in cls.model_fields.items() if field.is_required()]
            raise document.error((), f"the file is {found}. It needs {' and '.join(required)}.")
        try:
            return cls.model_validate(document.value)
        except ValidationError as error:
            first = error.errors()[0]
            key = first.get("ctx", {}).get("key")
            place = (*first["loc"], key) if key else first["loc"]
            raise document.error(place, _explain(first)) from None


def _explain(error: ErrorDetails) -> str:
    key = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "")
    given = error["input"]
    match error["type"]:
        case "refusal":
            return error["msg"]
        case "missing":
            return f"{key!r} is missing. Add it."
        case "too_short" | "string_too_short":
            return f"{key!r} is empty. Give it a value."
        case "literal_error":
            choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f"{key!r} cannot be {given!r:.60}. {suggestion(str(given), choices)}"
        case "model_type" | "dict_type":
            return f"{key!r} should be `key: value` pairs, not {given!r:.60}."
        case "string_type" if isinstance(given, bool):
            return f"{key!r} should be text, and YAML reads this word as {given}. Put it in quotes."
    wanted = error["msg"].removeprefix("Input ").split(",")[0]
    if not wanted.startswith("should"):
        return f"{key!r} cannot be {given!r:.60}: {wanted}."
    return f"{key!r} {wanted}, not {given!r:.60}."
