"""The tools' arguments, as a model sees them."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from graphmem.model.records import ValueType

Subject = Annotated[str, Field(description='An entity\'s name or id: "Maya", "the project".')]
Relation = Annotated[
    str, Field(description="In snake_case: works_at, lives_in, uses, or an attribute's name.")
]
Object = Annotated[str | None, Field(description="The other entity's name. Give this or `value`.")]
Value = Annotated[
    str | StrictBool | StrictInt | float | None,
    Field(description='A plain value, for an attribute: "1.78", "cargo nextest run".'),
]
Date = Annotated[str | None, Field(description="ISO 8601: 2024-06-17, or 2024-06-17T09:00:00Z.")]
FactId = Annotated[str | None, Field(description="A fact's id, from `timeline`, in place of its names.")]
Reason = Annotated[str | None, Field(description="Why, if the user said so.")]
Metadata = Annotated[dict[str, Any] | None, Field(description='Stored with it: {"repo": "billing"}.')]
Where = Annotated[dict[str, Any] | None, Field(description="Only from messages with this metadata.")]
Scopes = list[str] | None


class NewFact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    subject: str
    relation: str
    object: str | None = None
    value: str | StrictBool | StrictInt | float | None = None
    value_type: ValueType | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    alongside: bool = False
    reason: str | None = None
