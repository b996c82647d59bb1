"""Every setting of `teach`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eccr.settings import Settings

# Messages show the address, so it may hold no password or query.
Address = Annotated[str, Field(pattern=r"^https?://[^@?#\s]+$")]
Reading = Literal["new", "unread", "all"]


class Plan(Settings):
    """What a lesson remembers between commands. Never the address: the folder may be someone else's."""

    teacher: str = Field(default="teacher", min_length=1, description="The model's name, as its service knows it.")
    budget: int | None = Field(default=None, ge=1, description="The most tokens to spend, sent and received.")
    read: Reading = Field(default="new", description="New and changed products, also those passed over, or all afresh.")


class TeachSettings(Plan):
    url: Address | None = Field(default=None, description="An OpenAI-compatible endpoint.")
    at_once: int = Field(default=4, ge=1, le=64, description="How many calls run side by side.")
    timeout: float = Field(default=600, gt=0, le=86_400, description="How many seconds to wait for one reply.")

    @model_validator(mode="after")
    def _url_needs_teacher(self) -> Self:
        if self.url and "teacher" not in self.model_fields_set:
            raise ValueError("a teacher's address needs the name of its model too")
        return self
