"""The base of all settings: immutable, strict about keys, with readable errors."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from streamcut.data.errors import InputError, unknown

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]*$", max_length=100)]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]


class _Expanded(dict[str, Any]):
    """A record's own fields, which must not be read as a short form."""


class Validated(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        if not isinstance(value, _Expanded):
            value = cls.expand(value)
        if isinstance(value, Mapping):
            for key in value:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
        return value

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a model's short form, where it has one, into its fields."""
        return value

    @classmethod
    def parse(cls, value: object) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            problems = error.errors()
            # A list whose items are bad is also reported as too short.
            causes = [problem for problem in problems if problem["type"] != "too_short"] or problems
            raise InputError(" ".join(map(_explain, causes[:5]))) from None

    def replace(self, **changes: Any) -> Self:
        """A changed copy, checked as a new record is. Records within it are not built again."""
        fields = {name: getattr(self, name) for name in self.model_fields_set}
        return self.parse(_Expanded(fields | changes))


def _explain(problem: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{place} is missing. Add it."
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "string_pattern_mismatch":
        message = f"{problem['input']!r} cannot be a name. Use letters, digits, spaces and . _ + -"
    else:
        message = f"{problem['msg']}, not {str(problem['input'])[:60]!r}."
    return f"{place}: {message}" if place else message
