"""The study file's keys that say which columns of a table hold what."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from streamcut.data.validated import Validated

NO_COLUMN = "none"


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else str(value).split(",")


ColumnName = Annotated[str, BeforeValidator(_as_text)]


class StatedColumns(Validated):
    """Each is a heading, or in a file without headings a column's number, from 1."""

    id_column: ColumnName | None = None
    label_column: ColumnName | None = None
    prediction_column: ColumnName | None = None  # in place of scores
    score_columns: Annotated[tuple[ColumnName, ...], BeforeValidator(_as_list)] = ()

    def stated(self) -> dict[str, Any]:
        keys = StatedColumns.model_fields
        return {key: value for key in keys if (value := getattr(self, key))}

    def over(self, general: "StatedColumns") -> "StatedColumns":
        return StatedColumns(**general.stated() | self.stated())
